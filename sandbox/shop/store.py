"""Orders and stock in SQLite. Each write is one transaction that checks its own condition, so requests may race."""

import json
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from sandbox.shop.catalogue import BOOKS

SCHEMA = """
CREATE TABLE IF NOT EXISTS stock (book TEXT PRIMARY KEY, copies INTEGER NOT NULL CHECK (copies >= 0));
CREATE TABLE IF NOT EXISTS orders (
    id TEXT PRIMARY KEY, cart TEXT NOT NULL, checkout_key TEXT NOT NULL, state TEXT NOT NULL, payment_id TEXT
);
CREATE TABLE IF NOT EXISTS shipments (payment_id TEXT PRIMARY KEY, order_id TEXT NOT NULL, cart TEXT NOT NULL);
"""


class State(StrEnum):
    OPEN = "open"
    RESERVED = "reserved"
    SHIPPED = "shipped"
    CLOSED = "closed"


class Reservation(StrEnum):
    MADE = "made"
    CART_CHANGED = "cart changed"
    OUT_OF_STOCK = "out of stock"


@dataclass(frozen=True)
class Order:
    """`checkout_key` is new with each change of the cart. `payment_id` is the payment that stock is reserved for."""

    id: str
    cart: dict[str, int]
    checkout_key: str
    state: State
    payment_id: str | None

    @property
    def total(self) -> int:
        return sum(BOOKS[book].price * copies for book, copies in self.cart.items())

    @property
    def description(self) -> str:
        return ", ".join(f"{BOOKS[book].title} ({copies})" for book, copies in self.cart.items())


class Store:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = directory / "shop.sqlite3"
        with self._transaction() as db:
            db.executescript(SCHEMA)
            db.executemany("INSERT OR IGNORE INTO stock VALUES (?, ?)", _full_stock())

    def stock(self) -> dict[str, int]:
        with self._transaction() as db:
            return dict(db.execute("SELECT book, copies FROM stock"))

    def restock(self) -> None:
        with self._transaction() as db:
            db.executemany("REPLACE INTO stock VALUES (?, ?)", _full_stock())

    def order(self, order_id: str) -> Order | None:
        with self._transaction() as db:
            return _read(db, order_id)

    def change_cart(self, order_id: str, book: str, by: int) -> Order:
        """An order whose stock is reserved is being charged for, so a change to it starts the next order."""
        with self._transaction() as db:
            order = _read(db, order_id)
            if order and order.state is State.OPEN:
                cart = order.cart
            else:
                order_id, cart = f"SHOP-{secrets.token_hex(6).upper()}", {}
            cart = {name: copies for name, copies in (cart | {book: cart.get(book, 0) + by}).items() if copies > 0}
            key = secrets.token_urlsafe(12)
            db.execute("REPLACE INTO orders VALUES (?, ?, ?, 'open', NULL)", (order_id, json.dumps(cart), key))
        return Order(order_id, cart, key, State.OPEN, None)

    def reserve(self, order_id: str, checkout_key: str, payment_id: str) -> Reservation:
        """Takes the books off the shelf and freezes the cart, if it is still the one that was paid for."""
        with self._transaction() as db:
            order = _read(db, order_id)
            if order is None or order.checkout_key != checkout_key or order.state in (State.SHIPPED, State.CLOSED):
                return Reservation.MADE if order and order.payment_id == payment_id else Reservation.CART_CHANGED
            if order.state is State.OPEN:
                stock = dict(db.execute("SELECT book, copies FROM stock"))
                if any(stock[book] < copies for book, copies in order.cart.items()):
                    return Reservation.OUT_OF_STOCK
                db.executemany("UPDATE stock SET copies = copies - ?2 WHERE book = ?1", order.cart.items())
            db.execute("UPDATE orders SET state = 'reserved', payment_id = ? WHERE id = ?", (payment_id, order_id))
            return Reservation.MADE

    def unreserve(self, order_id: str, payment_id: str) -> None:
        with self._transaction() as db:
            if order := _reserved(db, order_id, payment_id):
                db.executemany("UPDATE stock SET copies = copies + ?2 WHERE book = ?1", order.cart.items())
                db.execute("UPDATE orders SET state = 'open', payment_id = NULL WHERE id = ?", (order_id,))

    def close(self, order_id: str) -> None:
        with self._transaction() as db:
            db.execute("UPDATE orders SET state = 'closed' WHERE id = ? AND state = 'open'", (order_id,))

    def ship(self, order_id: str, payment_id: str) -> None:
        with self._transaction() as db:
            if order := _reserved(db, order_id, payment_id):
                db.execute("INSERT INTO shipments VALUES (?, ?, ?)", (payment_id, order_id, json.dumps(order.cart)))
                db.execute("UPDATE orders SET state = 'shipped' WHERE id = ?", (order_id,))

    def shipments(self, order_id: str) -> list[dict[str, int]]:
        with self._transaction() as db:
            return [
                json.loads(row[0]) for row in db.execute("SELECT cart FROM shipments WHERE order_id = ?", [order_id])
            ]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db


def _read(db: sqlite3.Connection, order_id: str) -> Order | None:
    row = db.execute("SELECT cart, checkout_key, state, payment_id FROM orders WHERE id = ?", (order_id,)).fetchone()
    return Order(order_id, json.loads(row[0]), row[1], State(row[2]), row[3]) if row else None


def _reserved(db: sqlite3.Connection, order_id: str, payment_id: str) -> Order | None:
    order = _read(db, order_id)
    return order if order and (order.state, order.payment_id) == (State.RESERVED, payment_id) else None


def _full_stock() -> list[tuple[str, int]]:
    return [(name, book.full_stock) for name, book in BOOKS.items()]
