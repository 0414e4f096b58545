"""What both ledgers do in the comparison. It runs in either environment, so it needs only the standard library."""

import json
import sys
import time
from collections.abc import Callable

# The same sales for both: a year of them, each a debit of one account and a credit of another.
SALES = """
    (SELECT n, 500 + n * 7919 % 20000 AS amount, current_date - 365 + (n * 365 / {count})::int AS day
     FROM generate_series(1::bigint, {count}) n) sales
"""


def serve(**actions: Callable[[int], object]) -> None:
    """Each line of input names an action and a number. The answer is its seconds and its result."""
    for line in sys.stdin:
        name, number = line.split()
        began = time.perf_counter()
        result = actions[name](int(number))
        print(json.dumps([time.perf_counter() - began, result]), flush=True)
