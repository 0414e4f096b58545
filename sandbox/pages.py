"""What the pages that a buyer or a merchant sees have in common at every provider."""

from collections.abc import Mapping, Sequence
from html import escape
from string import punctuation
from urllib.parse import quote, urlencode, urlsplit

from sandbox.cards import CARDS
from sandbox.wire import Response

STYLE = """
body { margin: 0; background: #f4f5f7; color: #1c2330; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 26rem; margin: 4rem auto; padding: 2rem; background: #fff; border-radius: 12px;
       box-shadow: 0 1px 4px #0002; overflow-wrap: anywhere }
h1 { margin: .25rem 0 1rem; font-size: 1.5rem }
small { color: #8a5a00; font-weight: 600 }
label { display: block; padding: .3rem 0 }
fieldset { margin: 0; padding: 0; border: 0 }
legend { font-weight: 600 }
button { margin: 1rem .5rem 0 0; padding: .6rem 1.2rem; border: 0; border-radius: 6px; background: #3446c9;
         color: #fff; font: inherit; cursor: pointer }
button.second { background: #e3e5ec; color: inherit }
a { color: #3446c9 }
[role=alert] { padding: .6rem .8rem; border-radius: 6px; background: #fdeaea; color: #9b1c1c }
"""

HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}

DISPUTE_STEPS = {"answer": "Submit evidence", "won": "Let the bank decide for you", "lost": "Accept the dispute"}


def page(title: str, markup: str, status: int = 200) -> Response:
    """The title is escaped here; the caller escapes what it puts into the markup."""
    document = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{STYLE}</style>
</head>
<body><main><small>Sandbox: no real money moves</small><h1>{escape(title)}</h1>{markup}</main></body>
</html>
"""
    return Response(status, document.encode(), HEADERS)


def message(title: str, text: str, status: int = 200) -> Response:
    return page(title, f"<p>{escape(text)}</p>", status)


def card_form(tokens: Sequence[str], error: str | None) -> str:
    options = "".join(
        f'<label><input type="radio" name="payment_method" value="{token}"{"" if position else " checked"}> '
        f"{escape(card.label)}{f', ending {card.last4}' * bool(card.last4)}</label>"
        for position, (token, card) in enumerate((token, CARDS[token]) for token in tokens)
    )
    alert = f'<p role="alert">{escape(error)}</p>' if error else ""
    fields = f"<fieldset><legend>Pay with</legend>{options}</fieldset>"
    return f'{alert}<form method="post">{fields}<button>Pay</button></form>'


def challenge(amount: str, status: int) -> Response:
    markup = (
        f"<p>Your bank asks you to confirm a payment of {escape(amount)}.</p>"
        '<form method="post"><button name="result" value="pass">Confirm</button>'
        '<button name="result" value="fail" class="second">Fail the check</button></form>'
    )
    return page("3D Secure", markup, status)


def dispute(amount: str, state: str, *, is_final: bool) -> Response:
    steps = {} if is_final else DISPUTE_STEPS
    buttons = "".join(f'<button name="step" value="{step}">{label}</button>' for step, label in steps.items())
    markup = f'<p>Status: <strong>{escape(state)}</strong></p><form method="post">{buttons}</form>'
    return page(f"Dispute of {amount}", markup)


def redirect_with(url: str, added: Mapping[str, str]) -> Response:
    parts = urlsplit(url)
    return redirect(parts._replace(query="&".join(filter(None, [parts.query, urlencode(added)]))).geturl())


def redirect(url: str) -> Response:
    return Response(303, headers={"Location": quote(url, safe=punctuation)})
