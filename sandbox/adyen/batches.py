"""Settlement batches. Each adds up to nothing in every currency, through a payout or a transfer to the next."""

import secrets
from collections import Counter

from sandbox.adyen import downloads, entries, external
from sandbox.adyen.account import BATCH, ENTRY, PAYOUT, Account
from sandbox.days import day_of, midnight
from sandbox.pricing import Money
from sandbox.wire import Json

NAME_AT_BANK = "ADYEN"
TRANSFER = "Balancetransfer"


def close(account: Account) -> list[Json]:
    """Returns the payouts. A debt carried over is no reason by itself for another batch."""
    due = [e for e in account.all(ENTRY, batch=None) if e["available_on"] <= account.now and not e["stuck"]]
    if elsewhere := [entry for entry in due if entry.get("acquirer")]:
        downloads.announce(account, external.close(account, elsewhere))
        due = [entry for entry in due if not entry.get("acquirer")]
    if all(entry["type"] == TRANSFER for entry in due):
        return []
    batch = account.add(BATCH, {"number": len(account.all(BATCH)) + 1, "merchantAccount": account.merchant})
    totals: Counter[str] = Counter()
    for entry in due:
        totals[entry["currency"]] += entry["net"]
    for currency, total in sorted(totals.items()):
        if total:
            due.append((_pay_out if total > 0 else _carry)(account, batch, Money(total, currency)))
    for entry in due:
        account.save(entry, batch=batch["id"])
    account.save(batch, entries=[entry["id"] for entry in due])
    downloads.announce(account, batch)
    return account.all(PAYOUT, parent=batch["id"])


def fail_payout(account: Account, payout: Json, text: str | None) -> None:
    """Adyen does not document what the row says of its payout."""
    money = Money(payout["amount"], payout["currency"])
    entries.adjust(account, "BankInstructionReturned", money, text or payout["text"], at_once=True)
    account.save(payout, status="failed")
    account.world.bank.return_payout(account.id, payout["id"])


def _pay_out(account: Account, batch: Json, money: Money) -> Json:
    transfer = f"TX{10**10 + secrets.randbelow(9 * 10**10)}XT"
    text = f"{transfer} batch {batch['number']}, {batch['merchantAccount']}"
    arrival = midnight(account.now, days_later=1)
    payout = {"id": transfer, "amount": money.amount, "currency": money.currency, "arrival_date": arrival}
    account.add(PAYOUT, payout | {"batch": batch["number"], "text": text, "status": "paid"}, parent=batch["id"])
    account.world.bank.receive_payout(account.id, transfer, money, day=day_of(arrival), sender=NAME_AT_BANK, trace=text)
    return entries.adjust(account, "MerchantPayout", Money(-money.amount, money.currency), text)


def _carry(account: Account, batch: Json, debt: Money) -> Json:
    text = f"Balance transfer from batch {batch['number']} to batch {batch['number'] + 1}"
    entries.adjust(account, TRANSFER, debt, text, at_once=True)
    return entries.adjust(account, TRANSFER, Money(-debt.amount, debt.currency), text)
