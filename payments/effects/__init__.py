"""What each subject of evidence does to a payment. Only `apply_evidence` calls these.

An effect returns whether anything moved. It raises `DoesNotFit` or `Mismatch` before it has changed anything.
"""

# The failure codes with which we give up on an authorization that the provider has not declined.
ABANDONED, PROVIDER_ERROR = "checkout_abandoned", "provider_error"


class DoesNotFit(Exception):
    """Believable, but not yet: something that it depends on has not been heard of."""


class Mismatch(Exception):
    """It contradicts what we asked for, and no later evidence can mend that."""
