"""The shop's HTML."""

from html import escape

from sandbox.shop.catalogue import BOOKS
from sandbox.shop.progress import Progress
from sandbox.shop.store import Order
from sandbox.shop.tillbook_client import WAYS, Json

STYLE = """
body { max-width: 60rem; margin: 0 auto; padding: 0 1rem 2rem; background: #faf7f2; color: #26221c;
       font: 16px/1.5 system-ui, sans-serif }
header { display: flex; flex-wrap: wrap; gap: 0 1rem; justify-content: space-between; align-items: baseline;
         padding: 1.5rem 0 }
header a { color: inherit; font: bold 1.6rem Georgia, serif; text-decoration: none }
main { display: flex; flex-wrap: wrap; gap: 1rem; align-items: start; justify-content: center }
.shelf { flex: 3 1 28rem; display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr)) }
article, section { padding: 1.25rem; border: 1px solid #e4ddd0; border-radius: 10px; background: #fff }
article { display: grid; grid-template-rows: auto 1fr }
section { flex: 2 1 18rem; max-width: 32rem }
h1, h2 { margin: 0; font: bold 1.2rem/1.4 Georgia, serif }
h1 { font-size: 1.5rem }
p { margin: .5rem 0 }
small { color: #6b6254 }
a { color: #1f5c45 }
table { width: 100%; margin: .75rem 0; border-collapse: collapse }
td, th { padding: .4rem 0; text-align: left }
td + td, th + td { padding-left: .6rem; text-align: right; white-space: nowrap }
tfoot { border-top: 1px solid #e4ddd0; font-weight: bold }
button { padding: .5rem 1rem; border: 0; border-radius: 6px; background: #1f5c45; color: #fff; font: inherit;
         cursor: pointer }
button:disabled { background: #ece7dd; color: #6b6254; cursor: default }
button.quiet { padding: .1rem .6rem; background: #ece7dd; color: inherit; font-size: .875rem }
fieldset { margin: 0 0 .75rem; padding: 0; border: 0 }
label { display: block; padding: .15rem 0 }
footer { margin-top: 1.5rem }
[role=alert] { padding: .5rem .75rem; border-radius: 6px; background: #fdf0d5 }
"""


def front(stock: dict[str, int], order: Order | None, cards: list[Json], notice: str = "") -> str:
    shelf = "".join(_book(name, stock[name]) for name in BOOKS)
    alert = f'<p role="alert">{escape(notice)}</p>' if notice else ""
    cart = _lines(order, editable=True) + _pay_form(order, cards) if order and order.cart else "<p>It is empty.</p>"
    restock = '<form method="post" action="/restock"><button class="quiet">Restock the shelves</button></form>'
    return _page(
        "Books", f'<div class="shelf">{shelf}</div><section><h2>Your cart</h2>{alert}{cart}</section>', restock
    )


def order_page(order: Order, progress: Progress, cards: list[Json]) -> str:
    may_pay = progress.may_pay and order.cart
    markup = (
        f'<section><small>Order {order.id}</small><h1 role="status">{progress.heading}</h1><p>{progress.detail}</p>'
        f"{_lines(order, editable=False)}{_pay_form(order, cards) if may_pay else ''}"
        f'<p><a href="/">{"Change the cart" if may_pay else "Back to the books"}</a></p></section>'
    )
    return _page(progress.heading, markup, refresh=progress.may_change)


def message(heading: str) -> str:
    return _page(heading, f'<section><h1>{escape(heading)}</h1><p><a href="/">Back to the books</a></p></section>')


def _book(name: str, copies: int) -> str:
    book = BOOKS[name]
    button = f'<button aria-label="Add to cart: {escape(book.title)}">Add to cart</button>'
    return (
        f"<article><h2>{escape(book.title)}</h2><p>{escape(book.blurb)}</p>"
        f"<p><b>{_euros(book.price)}</b> <small>· {copies} in stock</small></p>"
        f'<form method="post" action="/cart/add"><input type="hidden" name="book" value="{name}">'
        f"{button if copies else '<button disabled>Sold out</button>'}</form></article>"
    )


def _lines(order: Order, *, editable: bool) -> str:
    rows = ""
    for name, copies in order.cart.items():
        title = escape(BOOKS[name].title)
        remove = (
            '<td><form method="post" action="/cart/remove"><button class="quiet" name="book" '
            f'value="{name}" aria-label="Remove one: {title}">&minus;</button></form></td>'
        )
        price = _euros(BOOKS[name].price * copies)
        rows += f"<tr><td>{copies} &times; {title}</td><td>{price}</td>{remove if editable else ''}</tr>"
    return f"<table>{rows}<tfoot><tr><th>Total</th><td>{_euros(order.total)}</td></tr></tfoot></table>"


def _pay_form(order: Order, cards: list[Json]) -> str:
    ways = {
        card["id"]: f"{escape(card['brand'].title())} ending {escape(card['last4'])} "
        f'<button class="quiet" form="forget" name="card" value="{card["id"]}">Forget it</button>'
        for card in cards
    }
    choices = "".join(
        f'<label><input type="radio" name="way" value="{way}"{"" if position else " checked"}> {label}</label>'
        for position, (way, label) in enumerate((ways | WAYS).items())
    )
    return (
        f'<form method="post" action="/checkout"><input type="hidden" name="order" value="{order.id}">'
        f'<input type="hidden" name="key" value="{order.checkout_key}"><fieldset><legend>Pay with</legend>{choices}'
        f"</fieldset><button>Check out for {_euros(order.total)}</button></form>"
        '<form method="post" action="/forget" id="forget"></form>'
    )


def _euros(cents: int) -> str:
    return f"€{cents // 100:,}.{cents % 100:02}"


def _page(title: str, markup: str, footer: str = "", *, refresh: bool = False) -> str:
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{'<meta http-equiv="refresh" content="1">' if refresh else ""}
<link rel="icon" href="data:,">
<title>{escape(title)} · Demo Bookshop</title>
<style>{STYLE}</style>
</head>
<body>
<header><a href="/">Demo Bookshop</a><small>A Tillbook demo: no real money moves</small></header>
<main>{markup}</main>
<footer>{footer}</footer>
</body>
</html>
"""
