"""The ledger beside django-hordak."""
