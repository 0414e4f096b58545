"""One box that finds a payment by whatever the buyer can tell. Each way in has an index."""

import re
import string
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Lower

from backoffice.ui.fields import parse_amount
from core.money import EXPONENTS
from ledger.models import Journal
from payments.models import Operation, Payment
from payments.models.payment import CAPTURED_IN_PART, NOT_BY_CARD
from providers.capabilities import LABELS

# Shorter beginnings would match most of the table.
SHORTEST_PREFIX = 4
# One currency for each number of decimals, to read an amount that names none.
EXAMPLES = {exponent: currency for currency, exponent in EXPONENTS.items()}
MOST_TERMS, MOST_FOUND = 5, 10_000
SYMBOLS = "€$£¥"
ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
METHOD_WORDS = {word.lower(): name for name, label in LABELS.items() for word in (name, label, label.split()[0])}
SAMPLE = 200
FREQUENT_FROM = 20
# No index has this order, so the matches are fetched by theirs, and then sorted.
NEWEST_FIRST_UNINDEXED = (F("created_at") + timedelta()).desc()


def find(payments: QuerySet[Payment], text: str) -> QuerySet[Payment]:
    if not text.strip():
        return payments
    matches = matching(payments, text)
    return matches if _are_frequent(matches, among=payments) else matches.order_by(NEWEST_FIRST_UNINDEXED, "-pk")


def matching(payments: QuerySet[Payment], text: str) -> QuerySet[Payment]:
    """The text as a whole, since an order may have spaces, or else every one of its terms."""
    text = text.strip()
    found, terms = _by_term(text), _terms(text)
    if text.lower().startswith("order "):  # As the screens name a payment.
        found |= _by_term(text[6:].strip())
    if 1 < len(terms) <= MOST_TERMS:
        found |= Q(*map(_by_term, terms))
    return payments.alias(email=Lower("customer_email"), order=Lower("order_id")).filter(found)


def find_refunds(refunds: QuerySet[Operation], text: str) -> QuerySet[Operation]:
    """By anything that finds the payment, or by the refund's own amount, alone or beside such a term."""

    def of_payments(words: str) -> Q:
        return Q(payment__in=matching(Payment.objects.all(), words).values("pk"))

    found, terms = of_payments(text), _terms(text)[:MOST_TERMS]
    for term in terms:
        if amount := by_own_amount(term):
            rest = " ".join(other for other in terms if other != term)
            found |= amount & of_payments(rest) if rest else amount
    return refunds.filter(found)


def find_journals(journals: QuerySet[Journal], text: str) -> QuerySet[Journal]:
    """By number, by anything that finds the payment, or by words. An operation's journal has only its order's."""
    payments = matching(Payment.objects.all(), text).values_list("pk", flat=True)
    others = journals.exclude(source_key__startswith="operation:").filter(description__icontains=text)
    ids = [*others.values_list("pk", flat=True)[:MOST_FOUND], *map(int, re.findall(r"^#?([0-9]{1,18})$", text))]
    return journals.filter(Q(pk__in=ids) | Q(payment_id__in=list(payments[:MOST_FOUND])))


def by_own_amount(term: str) -> Q:
    """For rows that have an amount in their payment's currency."""
    return Q(*(Q(amount=amount, payment__currency__in=codes) for amount, codes in _amounts(term)), _connector=Q.OR)


def _terms(text: str) -> list[str]:
    """A currency belongs to the amount before it."""
    terms: list[str] = []
    for word in (word.rstrip(",;") for word in text.split()):
        if terms and terms[-1][-1].isdigit() and word.upper() in EXPONENTS:
            terms[-1] += f" {word}"
        elif word.strip(SYMBOLS):
            terms.append(word)
    return terms


def _by_term(term: str) -> Q:
    spellings = list({term, term.lower(), term.upper(), term.title()})
    by_operation = Operation.objects.filter(Q(pk=term.lower()) | (Q(reference__in=spellings) & ~Q(reference="")))
    found = (
        Q(pk__in=[term.lower(), *by_operation.values_list("payment", flat=True)[:50]])
        | Q(provider_reference__in=spellings)
        | (Q(customer_id__in=spellings) & ~Q(customer_id=""))
    )
    for amount, currencies in _amounts(term):
        found |= (Q(amount=amount) | (CAPTURED_IN_PART & Q(captured_amount=amount))) & Q(currency__in=currencies)
    how = "startswith" if len(term) >= SHORTEST_PREFIX else "exact"
    # These columns have the C collation, under which PostgreSQL lowers ASCII letters only.
    for lowered in {spelling.translate(ASCII_LOWER) for spelling in spellings}:
        found |= Q(**{f"order__{how}": lowered}) | Q(order=lowered.removeprefix("#"))
        found |= Q(**{f"email__{how}": lowered}) & ~Q(customer_email="")
    if method := METHOD_WORDS.get(term.lower()):
        found |= Q(method=method) & NOT_BY_CARD
    if digits := re.fullmatch(r"[*·•x\s]*(\d{4})", term):
        found |= Q(card_last4=digits[1]) & ~Q(card_last4="")
    return found


def _are_frequent(matches: QuerySet[Payment], *, among: QuerySet[Payment]) -> bool:
    """Whether going through the newest payments soon fills a page.

    PostgreSQL assumes so of any search with many matches. If those are all old, as the orders that begin alike are,
    it reads every payment since.
    """
    newest = among.order_by("-created_at").values("pk")[:SAMPLE]
    return matches.filter(pk__in=newest).count() >= FREQUENT_FROM


def _amounts(term: str) -> Iterator[tuple[int, list[str]]]:
    """Each amount that the term can mean, with the currencies in which it means that."""
    named = term[-3:].upper()
    for exponent, example in ({EXPONENTS[named]: named} if named in EXPONENTS else EXAMPLES).items():
        currencies = [named] if named in EXPONENTS else [code for code, n in EXPONENTS.items() if n == exponent]
        with suppress(ValidationError):
            yield parse_amount(term.strip(SYMBOLS), example), currencies
