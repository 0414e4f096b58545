"""The pages that people see: the hosted payment page, the bank's 3D Secure challenge and a merchant's dispute."""

from collections.abc import Callable, Mapping
from html import escape
from urllib.parse import parse_qsl

from sandbox import pages
from sandbox.cards import CARDS
from sandbox.stripe import checkout, disputes, intents
from sandbox.stripe.account import Account, acting
from sandbox.stripe.cards import type_of
from sandbox.stripe.currencies import display
from sandbox.wire import Json, Request, Response
from sandbox.world import World

# A page is given the posted form, or None for a GET.
Form = Mapping[str, str] | None
Page = Callable[[Account, Json, Form], Response]


def respond(world: World, request: Request) -> Response:
    folder, _, object_id = request.path.rpartition("/")
    kind, page = PAGES.get(f"{folder}/", ("", None))
    account_id = world.objects.owner(kind, object_id)
    if page is None or account_id is None:
        return pages.message("Not found", "There is no payment at this address.", 404)
    form = dict(parse_qsl(request.body.decode(errors="replace"))) if request.method == "POST" else None
    with acting(world, account_id, may_be_early=True) as account:
        response = page(account, account.get(kind, object_id), form)
    for delivery in account.early:
        world.sender.send(delivery)
    return response


def _hosted_page(account: Account, session: Json, form: Form) -> Response:
    if session["status"] == "expired":
        return pages.message("This page has expired", "Go back to the shop to start again.", 410)
    if session["status"] == "complete":
        return _to_success_url(session)
    if form is None:
        return _card_form(session, _last_error(checkout.intent_of(account, session)))
    if form.get("payment_method") not in _offered(session):
        return _card_form(session, "Choose one of these.", 400)
    intent = checkout.pay(account, session, form["payment_method"])
    if intent["next_action"]:
        return pages.redirect(intent["next_action"]["redirect_to_url"]["url"])
    return _to_success_url(session) if session["status"] == "complete" else _card_form(session, _last_error(intent))


def _challenge(account: Account, intent: Json, form: Form) -> Response:
    if intent["status"] == "requires_action":
        if form is None or form.get("result") not in ("pass", "fail"):
            return pages.challenge(display(intent["amount"], intent["currency"]), 200 if form is None else 400)
        intents.finish_challenge(account, intent, passed=form["result"] == "pass")
    if intent["_session"]:
        session = account.get("checkout.session", intent["_session"])
        if session["status"] == "open":
            checkout.complete_if_authorized(account, session, intent)
        if session["status"] == "complete":
            return _to_success_url(session)
        return pages.redirect(checkout.PAGE_PATH + session["id"] if session["url"] is None else session["url"])
    return _to_return_url(intent)


def _dispute(account: Account, dispute: Json, form: Form) -> Response:
    step = form.get("step") if form and dispute["status"] not in disputes.FINAL else None
    if step == "answer":
        disputes.answer(account, dispute)
    elif step in ("won", "lost"):
        disputes.close(account, dispute, step)
    amount = display(dispute["amount"], dispute["currency"])
    return pages.dispute(amount, dispute["status"], is_final=dispute["status"] in disputes.FINAL)


def _to_success_url(session: Json) -> Response:
    return pages.redirect(session["success_url"].replace("{CHECKOUT_SESSION_ID}", session["id"]))


def _to_return_url(intent: Json) -> Response:
    authorized = intent["status"] in ("requires_capture", "succeeded")
    if intent["_return_url"] is None:
        return pages.message("Payment approved" if authorized else "Payment not approved", "You can close this page.")
    added = {
        "payment_intent": intent["id"],
        "payment_intent_client_secret": intent["client_secret"],
        "redirect_status": "succeeded" if authorized else "failed",
    }
    return pages.redirect_with(intent["_return_url"], added)


def _last_error(intent: Json | None) -> str | None:
    return intent["last_payment_error"]["message"] if intent and intent["last_payment_error"] else None


def _offered(session: Json) -> list[str]:
    return [token for token, card in CARDS.items() if type_of(card) in session["payment_method_types"]]


def _card_form(session: Json, error: str | None, status: int = 200) -> Response:
    parts = [
        f"<p>{escape(', '.join(session['_products']))}</p>",
        pages.card_form(_offered(session), error),
        f'<p><a href="{escape(session["cancel_url"])}">Back to the shop</a></p>' if session["cancel_url"] else "",
    ]
    return pages.page(f"Pay {display(session['amount_total'], session['currency'])}", "".join(parts), status)


PAGES: dict[str, tuple[str, Page | None]] = {
    checkout.PAGE_PATH: ("checkout.session", _hosted_page),
    intents.CHALLENGE_PATH: ("payment_intent", _challenge),
    disputes.PAGE_PATH: ("dispute", _dispute),
}
