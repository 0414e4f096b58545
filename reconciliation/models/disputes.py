from django.db import models

from payments.models import Dispute
from reconciliation.models.reports import ReportLine


class DisputeLine(models.Model):
    """A report line that took or returned a dispute's money, or its fee."""

    owner_path = "dispute__payment__merchant"

    line = models.OneToOneField(ReportLine, models.PROTECT, primary_key=True, related_name="+", db_constraint=False)
    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="lines")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Report line {self.pk}"
