"""Read Adyen's replies as evidence."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.utils import timezone

from core.secrets import Secret
from providers.adapter import Instruction
from providers.adyen.client import Json
from providers.adyen.constants import CAPABILITIES, METHOD_TYPES, UNITS
from providers.evidence import Evidence, SavedToken, Subject, Verdict

BRANDS = {"mc": "mastercard", "bcmc": "bancontact"}
# Their last digits come only if the account is set up to send them.
CARDS = {"visa", "mc", "amex", "maestro", "discover", "diners", "jcb", "cup", "cartebancaire"}
METHODS = {type: method for method, types in METHOD_TYPES.items() for type in types}
# The codes that the rest of Tillbook has plain words for.
REFUSALS = {
    "refused": "card_declined",
    "declined_non_generic": "card_declined",
    "not_enough_balance": "insufficient_funds",
    "cvc_declined": "incorrect_cvc",
    "3d_not_authenticated": "payment_intent_authentication_failure",
    "fraud": "fraudulent",
    "acquirer_error": "processing_error",
}


class EvidenceReader:
    def __init__(self, account_id: str, instruction: Instruction) -> None:
        self._asked: Json = {"amount": instruction.amount, "currency": instruction.currency}
        self._about = Evidence(
            subject=instruction.subject,
            verdict=Verdict.PENDING,
            account_id=account_id,
            payment_id=instruction.payment_id,
            operation_id=instruction.operation_id,
        )

    def payment(self, answer: Json) -> Iterator[Evidence]:
        """Only an authorization is bound to its reference. A refused or unfinished try has one too, and ends there."""
        about, result = replace(self._about, occurred_at=timezone.now()), answer["resultCode"]
        action = answer.get("action") or {}
        if result in ("Authorised", "PartiallyAuthorised"):
            stated = (
                amount_of(answer) if "amount" in answer else self._asked if result == "Authorised" else {"amount": 0}
            )
            details = stated | method_of(answer.get("additionalData"), (answer.get("paymentMethod") or {}).get("brand"))
            yield capture_if_immediate(
                replace(about, verdict=Verdict.SUCCEEDED, payment_reference=answer["pspReference"], **details)
            )
        elif result in ("Refused", "Cancelled", "Error"):
            yield replace(about, verdict=Verdict.FAILED, **decline_fields(answer.get("refusalReason") or result))
        elif action.get("type") == "redirect":
            form = Secret(json.dumps(dict(action.get("data") or {}))) if action.get("method") == "POST" else None
            yield replace(about, verdict=Verdict.NEEDS_BUYER, action_url=Secret(action["url"]), action_form=form)

    def details(self, answer: Json) -> Iterator[Evidence]:
        """The request was made of what a browser brought, so the reply may be about any payment."""
        if answer.get("merchantReference") == self._about.payment_id:
            yield from self.payment(answer)

    def session(self, answer: Json) -> Iterator[Evidence]:
        yield replace(
            self._about, verdict=Verdict.NEEDS_BUYER, checkout_reference=answer["id"], action_url=Secret(answer["url"])
        )

    def received(self, answer: Json) -> Iterator[Evidence]:
        """That is no result. Even an unknown payment fails only in the webhook."""
        yield replace(self._about, reference=answer["pspReference"])

    def canceled_locally(self) -> Evidence:
        return replace(self._about, subject=Subject.CANCEL, verdict=Verdict.SUCCEEDED)


def capture_if_immediate(authorization: Evidence) -> Evidence:
    """Without a hold, Adyen takes the money whatever the request asks for. A capture proves its authorization too."""
    if CAPABILITIES.method(name=authorization.method).delayed_capture:
        return authorization
    reference = authorization.payment_reference
    return replace(authorization, subject=Subject.CAPTURE, operation_id="", reference=reference, external=True)


def amount_of(thing: Json) -> dict[str, Any]:
    currency = str(thing["amount"].get("currency") or "")
    return {"amount": UNITS.from_provider(int(thing["amount"].get("value") or 0), currency), "currency": currency}


def method_of(additional: Json | None, type: str | None) -> dict[str, Any]:
    """`type` is a card's brand or another method. A wallet follows its card's brand, as in `visa_applepay`."""
    additional = additional or {}
    type = type or additional.get("paymentMethod") or ""
    last4, wallet = additional.get("cardSummary") or "", (additional.get("paymentMethodVariant") or type).split("_")[-1]
    method = METHODS.get(type) or METHODS.get(wallet) or ("card" if last4 or type in CARDS else "")
    brand = BRANDS.get(type) or ("" if type in METHODS else type.removesuffix(f"_{wallet}"))
    return {
        "method": method,
        "card_brand": BRANDS.get(brand, brand),
        "card_last4": last4 or additional.get("iban", "")[-4:],
    }


def saved_in(additional: Json) -> SavedToken | None:
    token, customer = (
        additional.get(f"tokenization.{name}") or additional.get(f"recurring.{older}")
        for name, older in [("storedPaymentMethodId", "recurringDetailReference"), ("shopperReference",) * 2]
    )
    month, _, year = additional.get("expiryDate", "").partition("/")
    return SavedToken(Secret(token), customer, year and f"{year}-{month:0>2}") if token and customer else None


def decline_fields(reason: str) -> dict[str, Any]:
    code = re.sub(r"\W+", "_", reason.lower()).strip("_") or "refused"
    return {"failure_code": REFUSALS.get(code, code), "failure_message": f"The card was declined: {reason}."}
