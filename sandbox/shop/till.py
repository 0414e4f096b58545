"""The names of version 0.1. The code is in `tillbook_client`."""

from sandbox.shop.tillbook_client import NoAnswer as Unanswered
from sandbox.shop.tillbook_client import TillbookClient as Till

__all__ = ["Till", "Unanswered"]
