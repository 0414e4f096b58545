from payments.models.batch import RefundBatch, RefundBatchRow
from payments.models.dispute import Dispute, DisputeNote, DisputeUpdate
from payments.models.kinds import Kind
from payments.models.link import PaymentLink
from payments.models.operation import Attempt, Operation, Origin, Progress, Step
from payments.models.payment import Payment, PaymentAction
from payments.models.records import Disposition, Event, EvidenceRecord, IdempotencyRecord, Source, TokenOwner
from payments.models.refund import OwedSettlement, Refund
from payments.models.saved_method import SavedMethod

__all__ = [
    "Attempt",
    "Disposition",
    "Dispute",
    "DisputeNote",
    "DisputeUpdate",
    "Event",
    "EvidenceRecord",
    "IdempotencyRecord",
    "Kind",
    "Operation",
    "Origin",
    "OwedSettlement",
    "Payment",
    "PaymentAction",
    "PaymentLink",
    "Progress",
    "Refund",
    "RefundBatch",
    "RefundBatchRow",
    "SavedMethod",
    "Source",
    "Step",
    "TokenOwner",
]
