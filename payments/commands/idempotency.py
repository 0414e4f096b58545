"""One merchant and one key name one request.

The record is in the statement that writes the work. A repeat does the work again, fails on the record or on
what the first one did, rolls back, and answers from the record. There is no "in progress" state to get stuck in.
"""

import hmac
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db import IntegrityError
from django.utils import timezone

from core import sql
from core.errors import Refusal
from core.secrets import Secret
from core.writes import Writes, insert
from payments.models import IdempotencyRecord

RECORD = insert(IdempotencyRecord)


class KeyReused(Refusal):
    code = "idempotency_key_reused"
    status = 422


@dataclass(frozen=True)
class Answer:
    status: int
    body: str
    replayed: bool = False


@dataclass(frozen=True)
class Request:
    merchant_id: str
    key: str
    content: Mapping[str, Any]
    success_status: int

    @property
    def digest(self) -> str:
        canonical = json.dumps(self.content, sort_keys=True, separators=(",", ":"))
        return hmac.digest(self.merchant_id.encode(), canonical.encode(), "sha256").hex()

    def answer(self, body: Mapping[str, Any], writes: Writes) -> Answer:
        """It stands once `writes` have committed."""
        answer = Answer(self.success_status, msgspec.json.encode(body).decode())
        record = {"merchant_id": self.merchant_id, "key": self.key, "digest": self.digest, "created_at": timezone.now()}
        writes.add(RECORD, record | {"status": answer.status, "body": Secret(answer.body)})
        return answer


def answer_once(request: Request, perform: Callable[[], Answer]) -> Answer:
    try:
        return perform()
    except (Refusal, IntegrityError) as error:
        if isinstance(error, IntegrityError) and sql.violated_constraint(error) != "one_request_per_key":
            raise
        record = IdempotencyRecord.objects.filter(merchant=request.merchant_id, key=request.key).first()
        if record is None:
            raise
    if record.digest != request.digest:
        raise KeyReused("This Idempotency-Key was used for a different request. Use a new key for a new request.")
    if record.body is None:
        raise Refusal("This request was carried out, and its answer is no longer kept. Do not send it again.")
    return Answer(record.status, record.body.reveal(), replayed=True)
