from typing import Any

from access.audit import COMMAND_LINE
from ops.buyers.commands import BuyerCommand
from ops.buyers.erasure import erase_buyer


class Command(BuyerCommand):
    help = "Erase a buyer's personal details for good. Amounts, references and the books stay as they are."

    def handle(self, *args: Any, reason: str, **options: Any) -> None:
        buyer = self.buyer(options)
        payments = buyer.payments()
        namesakes = buyer.namesakes(payments)
        self.stdout.write("\n".join(erase_buyer(buyer, actor=COMMAND_LINE, reason=reason).sentences))
        if not payments:
            self.stdout.write(f"No payment of {buyer.merchant} has this {'address' if buyer.email else 'id'}.")
        if not payments and buyer.email:
            self.stdout.write("Where the audit trail or a webhook named it, it has been taken out.")
        if namesakes:
            other = "customer id" if buyer.email else "email address"
            self.stdout.write(f"Other payments with the same {other}, which are left as they are: {namesakes:,}.")
