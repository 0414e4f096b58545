"""The pages that people see: the hosted payment page, the bank's 3D Secure challenge and a merchant's dispute."""

import secrets
from collections.abc import Callable, Mapping
from urllib.parse import parse_qsl

from sandbox import pages
from sandbox.adyen import disputes, methods, payments, sessions
from sandbox.adyen.account import PAYMENT, SESSION, Account, acting
from sandbox.adyen.currencies import display
from sandbox.wire import Json, Request, Response
from sandbox.world import World

# A page is given the posted form, or None for a GET.
Form = Mapping[str, str] | None
Page = Callable[[Account, Json, Form], Response]

NOT_FOUND = pages.message("Not found", "There is no payment at this address.", 404)


def respond(world: World, request: Request) -> Response:
    folder, _, object_id = request.path.rpartition("/")
    kind, page = PAGES.get(f"{folder}/", ("", None))
    account_id = world.objects.owner(kind, object_id)
    if page is None or account_id is None:
        return NOT_FOUND
    form = dict(parse_qsl(request.body.decode(errors="replace"))) if request.method == "POST" else None
    with acting(world, account_id, may_be_early=True) as account:
        response = page(account, account.get(kind, object_id), form)
    for delivery in account.early:
        world.sender.send(delivery)
    return response


def _hosted_page(account: Account, session: Json, form: Form) -> Response:
    if sessions.is_paid(account, session):
        return _to_shop(session)
    if session["expires"] <= account.now:
        return pages.message("This page has expired", "Go back to the shop to start again.", 410)
    if form is None:
        return _card_form(session, _last_refusal(account, session))
    if form.get("payment_method") not in _offered(session):
        return _card_form(session, "Choose one of these.", 400)
    payment = payments.start(account, session, form["payment_method"])
    if payment["status"] == "challenged":
        return pages.redirect(payments.challenge_url(account, payment))
    return _hosted_page(account, session, None)


def _challenge(account: Account, payment: Json, form: Form) -> Response:
    if payment["proof"] is None:
        return NOT_FOUND
    if payment["status"] == "challenged":
        if form and payment.get("awaits_form") and form == payment["awaits_form"]:
            account.save(payment, awaits_form=None)
            form = None
        if payment.get("awaits_form"):
            return pages.message("Bad request", "Post the action's data to this address.", 400)
        if form is None or form.get("result") not in ("pass", "fail"):
            return pages.challenge(display(payment["amount"]), 200 if form is None else 400)
        payments.finish_challenge(account, payment, passed=form["result"] == "pass")
    if payment["session"] is None:
        return pages.redirect_with(payment["returnUrl"], {"redirectResult": payment["proof"]})
    session = account.get(SESSION, payment["session"])
    return pages.redirect(sessions.url_of(account, session)) if payment["refusal"] else _to_shop(session)


def _dispute(account: Account, payment: Json, form: Form) -> Response:
    found = disputes.of_payment(account, payment)
    if not found:
        return NOT_FOUND
    dispute = next((dispute for dispute in reversed(found) if dispute["status"] not in disputes.FINAL), found[-1])
    steps = {"answer": disputes.answer, "won": disputes.win, "lost": disputes.lose}
    if form and form.get("step") in steps and dispute["status"] not in disputes.FINAL:
        steps[form["step"]](account, dispute)
    return pages.dispute(display(dispute["amount"]), dispute["status"], is_final=dispute["status"] in disputes.FINAL)


def _to_shop(session: Json) -> Response:
    added = {"sessionId": session["id"], "sessionResult": secrets.token_urlsafe(24)}
    return pages.redirect_with(session["returnUrl"], added)


def _last_refusal(account: Account, session: Json) -> str | None:
    tries = sessions.tries(account, session)
    return f"Your card was declined: {tries[-1]['refusal'][1]}." if tries and tries[-1]["refusal"] else None


def _offered(session: Json) -> list[str]:
    """A session of version 0.1.0 has no list."""
    return list(session.get("offers") or methods.offered(session))


def _card_form(session: Json, error: str | None, status: int = 200) -> Response:
    return pages.page(f"Pay {display(session['amount'])}", pages.card_form(_offered(session), error), status)


PAGES: dict[str, tuple[str, Page | None]] = {
    sessions.PAGE_PATH: (SESSION, _hosted_page),
    payments.CHALLENGE_PATH: (PAYMENT, _challenge),
    disputes.PAGE_PATH: (PAYMENT, _dispute),
}
