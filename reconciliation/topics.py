from core import outbox

IMPORT = "reconciliation.import"
PREVIEW = "reconciliation.preview"
WITHDRAW = "reconciliation.withdraw"
TRY_WITHDRAWAL = "reconciliation.try_withdrawal"
RUN = "reconciliation.run"
ADOPT = "reconciliation.adopt"


def lane(merchant_id: str) -> str:
    return f"reconciliation:{merchant_id}"


def previews_lane(merchant_id: str) -> str:
    return f"previews:{merchant_id}"


def run_soon(merchant_id: str) -> None:
    outbox.enqueue(RUN, merchant_id, lane=lane(merchant_id))
