"""Runs the shop until SIGTERM or Ctrl-C."""

import argparse
import logging
import os
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

from sandbox.shop.store import Store
from sandbox.shop.tillbook_client import TillbookClient
from sandbox.shop.web import Shop


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m sandbox.shop",
        description="A demo shop, on loopback only. Set SHOP_API_KEY, and SHOP_EVENT_SECRET for its endpoint /events.",
    )
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--data-dir", type=Path, required=True, help="where orders and stock are kept")
    parser.add_argument("--tillbook-url", required=True)
    options = parser.parse_args()
    api_key, event_secret = os.environ.get("SHOP_API_KEY"), os.environ.get("SHOP_EVENT_SECRET")
    if not api_key or not event_secret:
        parser.error("set SHOP_API_KEY and SHOP_EVENT_SECRET")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        store = Store(options.data_dir)
        tillbook = TillbookClient(
            store, url=options.tillbook_url.rstrip("/"), api_key=api_key, event_secret=event_secret
        )
        shop = Shop(options.port, store, tillbook)
    except (OSError, OverflowError, ValueError, sqlite3.Error) as error:
        sys.exit(f"The shop cannot start on port {options.port} with its data in {options.data_dir}: {error}")
    print(f"Shop listening on {shop.url}", flush=True)
    with shop, suppress(KeyboardInterrupt):
        shop.serve_forever()


if __name__ == "__main__":
    main()
