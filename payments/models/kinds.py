from django.db import models


class Kind(models.TextChoices):
    """What an operation asks of the provider, or what the provider took back."""

    AUTHORIZE = "authorize", "Authorization"
    CAPTURE = "capture"
    CANCEL = "cancel"
    REFUND = "refund"
    RELEASE = "release", "Release of a hold"
    CAPTURE_REVERSAL = "capture_reversal", "Reversal of a capture"
    REFUND_REVERSAL = "refund_reversal", "Reversal of a refund"
