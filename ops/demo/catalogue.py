"""What the demo's merchants are, and what they sell."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Currency:
    """In minor units: a price of one euro, the step between prices, and the most that one person may move alone."""

    per_euro: int
    step: int
    threshold: int


CURRENCIES = {
    "EUR": Currency(100, 10, 50_000),
    "USD": Currency(110, 25, 50_000),
    "GBP": Currency(85, 5, 50_000),
    "CHF": Currency(95, 10, 50_000),
    "JPY": Currency(160, 10, 75_000),
    "KWD": Currency(335, 50, 150_000),
}


@dataclass(frozen=True)
class MerchantProfile:
    """`currencies` has each one's share of the orders, the home currency first. `goods` has prices in euros."""

    name: str
    provider: str
    time_zone: str
    order_prefix: str
    opening_hours_utc: tuple[int, int]
    currencies: dict[str, int]
    goods: dict[str, int]
    # The providers at which its shop takes payments by itself, beginning with `provider`.
    follows: tuple[str, ...] = ()

    @property
    def providers(self) -> tuple[str, ...]:
        return self.follows or (self.provider,)


BOOKSHOP = MerchantProfile(
    name="Demo Bookshop",
    provider="stripe",
    time_zone="Europe/Berlin",
    order_prefix="BK",
    opening_hours_utc=(7, 21),
    currencies={"EUR": 7, "GBP": 2, "CHF": 1},
    goods={
        "Paperback novels": 28,
        "Picture books": 36,
        "Cookbook": 42,
        "Gift card": 50,
        "Travel guides and maps": 58,
        "Language course": 74,
        "World atlas": 95,
        "Textbooks": 135,
        "Collected works, clothbound": 190,
    },
)
OUTFITTERS = MerchantProfile(
    name="Demo Outfitters",
    provider="adyen",
    time_zone="America/New_York",
    order_prefix="OUT",
    opening_hours_utc=(12, 24),
    currencies={"USD": 7, "JPY": 2, "KWD": 1},
    goods={
        "Wool socks": 26,
        "Headlamp": 44,
        "Camping stove": 68,
        "Daypack": 89,
        "Rain jacket": 145,
        "Hiking boots": 170,
        "Sleeping bag": 215,
        "Two-person tent": 340,
    },
)
POTTERY = MerchantProfile(
    name="Demo Pottery",
    provider="stripe",
    time_zone="Europe/Berlin",
    order_prefix="PT",
    opening_hours_utc=(7, 21),
    currencies={"EUR": 9, "CHF": 1},
    goods={"Mug": 24, "Serving bowl": 58, "Vase": 76, "Teapot": 92, "Dinner set": 240},
    follows=("stripe", "paypal"),
)
MERCHANT_PROFILES = (BOOKSHOP, OUTFITTERS, POTTERY)
