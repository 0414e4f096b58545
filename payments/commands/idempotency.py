"""One merchant and one key name one request.

The record is written last, in the request's own transaction. A repeat does the work again, fails on the record or on
what the first one did, rolls back, and answers from the record. There is no "in progress" state to get stuck in.
"""

import hmac
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import IntegrityError, transaction

from core import sql
from core.errors import Refusal
from core.postgres import rows
from core.secrets import Secret
from payments.models import IdempotencyRecord


class KeyReused(Refusal):
    code = "idempotency_key_reused"
    status = 422


@dataclass(frozen=True)
class Answer:
    status: int
    body: str
    replayed: bool = False


def answer_once(
    merchant_id: str, key: str, request: Mapping[str, Any], *, status: int, perform: Callable[[], Mapping[str, Any]]
) -> Answer:
    canonical = json.dumps(request, sort_keys=True, separators=(",", ":"))
    digest = hmac.digest(merchant_id.encode(), canonical.encode(), "sha256").hex()
    try:
        with transaction.atomic():
            body = json.dumps(perform())
            rows.insert(
                [IdempotencyRecord(merchant_id=merchant_id, key=key, digest=digest, status=status, body=Secret(body))]
            )
        return Answer(status, body)
    except (Refusal, IntegrityError) as error:
        if isinstance(error, IntegrityError) and sql.violated_constraint(error) != "one_request_per_key":
            raise
        record = IdempotencyRecord.objects.filter(merchant=merchant_id, key=key).first()
        if record is None:
            raise
    if record.digest != digest:
        raise KeyReused("This Idempotency-Key was used for a different request. Use a new key for a new request.")
    if record.body is None:
        raise Refusal("This request was carried out, and its answer is no longer kept. Do not send it again.")
    return Answer(record.status, record.body.reveal(), replayed=True)
