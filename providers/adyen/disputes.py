"""What Adyen's dispute events and report lines say."""

from dataclasses import replace
from datetime import datetime

from providers.adyen.client import Json
from providers.evidence import Evidence, Stage, Verdict
from providers.models import ProviderAccount

# No stage is given for an event that can come at several.
EVENTS: dict[str, tuple[Stage | None, Verdict]] = {
    "NOTIFICATION_OF_FRAUD": (None, Verdict.WARNED),
    "REQUEST_FOR_INFORMATION": (Stage.INQUIRY, Verdict.OPENED),
    "NOTIFICATION_OF_CHARGEBACK": (Stage.CHARGEBACK, Verdict.OPENED),
    "CHARGEBACK": (Stage.CHARGEBACK, Verdict.OPENED),
    "INFORMATION_SUPPLIED": (None, Verdict.PENDING),
    "ISSUER_COMMENTS": (None, Verdict.NOTED),
    # The money is back, and a second chargeback can take it again.
    "CHARGEBACK_REVERSED": (Stage.CHARGEBACK, Verdict.PENDING),
    "ISSUER_RESPONSE_TIMEFRAME_EXPIRED": (None, Verdict.WON),
    "DISPUTE_DEFENSE_PERIOD_ENDED": (Stage.CHARGEBACK, Verdict.LOST),
    "PREARBITRATION_OPEN": (Stage.APPEAL, Verdict.OPENED),
    "PREARBITRATION_DECLINED": (Stage.APPEAL, Verdict.PENDING),
    "PREARBITRATION_ACCEPTED": (Stage.APPEAL, Verdict.PENDING),
    "PREARBITRATION_ISSUER_WITHDRAWN": (Stage.APPEAL, Verdict.PENDING),
    "PREARBITRATION_WON": (Stage.APPEAL, Verdict.WON),
    "PREARBITRATION_LOST": (Stage.APPEAL, Verdict.LOST),
    "SCHEME_ARBITRATION": (Stage.APPEAL, Verdict.PENDING),
    "SCHEME_ARBITRATION_WON": (Stage.APPEAL, Verdict.WON),
    "SCHEME_ARBITRATION_LOST": (Stage.APPEAL, Verdict.LOST),
    "SECOND_CHARGEBACK": (Stage.APPEAL, Verdict.LOST),
}
# `disputeStatus` can say that an event which usually leaves a dispute open has gone further. Brazil has none.
STATUSES = {
    "Responded": Verdict.PENDING,
    "Pending": Verdict.PENDING,
    "Accepted": Verdict.LOST,
    "Lost": Verdict.LOST,
}
# The one event whose status alone says whether it is a win. No status is signed, so no other may free money.
WITHDRAWN = "PREARBITRATION_ISSUER_WITHDRAWN"


def read(about: Evidence, item: Json) -> Evidence:
    """Without `originalReference`, the event's own reference may be the payment's and not the dispute's."""
    additional = item.get("additionalData") or {}
    stage, verdict = EVENTS[item["eventCode"]]
    begins = verdict is Verdict.OPENED and stage is not Stage.APPEAL
    if (item["eventCode"], additional.get("disputeStatus")) == (WITHDRAWN, "Won"):
        verdict = Verdict.WON
    if verdict is Verdict.OPENED and (
        additional.get("defendable") == "false" or additional.get("autoDefended") == "true"
    ):
        verdict = Verdict.PENDING
    if verdict in (Verdict.OPENED, Verdict.PENDING):
        verdict = STATUSES.get(additional.get("disputeStatus", ""), verdict)
    codes = (additional.get(name) for name in ("chargebackReasonCode", "rfiReasonCode", "nofReasonCode"))
    return replace(
        about,
        verdict=verdict,
        stage=stage,
        started_at=about.occurred_at if begins else None,
        payment_reference=item.get("originalReference") or "",
        provider_status=item["eventCode"],
        reason=item.get("reason") or "",
        reason_code=str(next(filter(None, codes), "")).strip(),
        respond_by=_deadline(additional.get("defensePeriodEndsAt")),
    )


def url(account: ProviderAccount, payment_reference: str) -> str:
    """The payment's page in the Customer Area, which lists its disputes."""
    if account.api_url:
        return f"{account.api_url}/adyen/ca/payments/{payment_reference}"
    host = f"ca-{'live' if account.livemode else 'test'}.adyen.com"
    return f"https://{host}/ca/ca/accounts/showTx.shtml?pspReference={payment_reference}&txType=Payment"


def _deadline(text: str | None) -> datetime | None:
    """A deadline that cannot be read must not keep the dispute from being recorded."""
    try:
        deadline = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return deadline if deadline.tzinfo else None
