"""An invented company that goes from quote to payment over four systems, and the truth about it."""

import io
import json
import sqlite3
from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random

import openpyxl

BUYERS = ("ilse@northfork.example", "corwin@tidewater.example", "orla@fernhollow.example")
START = datetime(2024, 1, 8, 9, tzinfo=UTC)


class Company:
    """Each system spells its ids, headers and dates in its own way."""

    def __init__(self, cases, seed=1):
        self.truth = Counter()
        self.outcomes = Counter()
        self._random = Random(seed)
        self._quotes, self._orders, self._invoices, self._tickets = [], [], [], []
        for number in range(cases):
            self._add_case(number)

    def _add_case(self, number):
        chance, at = self._random.random, START + timedelta(hours=7 * number, minutes=number % 60)
        quote, order, invoice = 2000 + number, 41_000 + number, 730_000 + number
        is_won = chance() < 0.8
        closed = at + timedelta(days=2)
        stage = "Closed Won" if is_won else "Closed Lost"
        self._quotes.append(
            f"QT-{quote},{BUYERS[number % 3]},{at:%m/%d/%Y %I:%M %p},{closed:%m/%d/%Y %I:%M %p},{stage}\n"
        )
        outcomes, events = {"won" if is_won else "lost"}, 2
        if is_won:
            is_cancelled = chance() < 0.15
            shipped = None if is_cancelled else f"{at + timedelta(days=5):%Y-%m-%d %H:%M:%S}"
            placed = f"{at + timedelta(days=3):%Y-%m-%d %H:%M:%S}"
            self._orders.append(
                (order, f"QT-{quote}", placed, shipped, "Canceled" if is_cancelled else "shipped")
            )
            events += 2
            if is_cancelled:
                outcomes.add("cancelled")
            else:
                events += self._bill(invoice, order, at, outcomes) + self._support(
                    number, order, at, outcomes
                )
        self.truth.update(cases=1, events=events, multi_system=is_won, with_outcome=1, episodes=is_won)
        self.outcomes.update(outcomes)

    def _bill(self, invoice, order, at, outcomes):
        billed, due, paid = (f"{at + timedelta(days=days):%d/%m/%Y}" for days in (7, 37, 20))
        if is_paid := self._random.random() < 0.8:
            outcomes.add("paid")
        self._invoices.append((f"INV-{invoice:08}", f"SO-{order:06}", billed, due, paid if is_paid else None))
        return 1 + is_paid

    def _support(self, number, order, at, outcomes):
        if self._random.random() > 0.3:
            return 0
        opened = int((at + timedelta(days=9)).timestamp())
        ticket = {"ticket_id": f"TKT-{9000 + number}", "subject": f"A carton of order #{order} is dented"}
        self._tickets.append(ticket | {"openedAt": opened * 1000, "resolvedAt": (opened + 7200) * 1000})
        outcomes.add("resolved")
        return 2

    def files(self):
        database = sqlite3.connect(":memory:")
        database.execute(
            "CREATE TABLE orders (OrderId INTEGER PRIMARY KEY, QuoteNo TEXT, orderDate TEXT, shipDate TEXT,"
            " status TEXT)"
        )
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", self._orders)
        database.commit()
        book = openpyxl.Workbook()
        for row in [("Invoice No", "Order No", "InvoiceDate", "Due Date", "PAID_ON"), *self._invoices]:
            book.active.append(row)
        book.save(workbook := io.BytesIO())
        return {
            "crm/quotes.csv": "Quote ID,Contact Email,Created At,Last Modified,Stage\n"
            + "".join(self._quotes),
            "erp/erp.sqlite": database.serialize(),
            "billing/invoices.xlsx": workbook.getvalue(),
            "support/tickets.jsonl": "".join(json.dumps(each) + "\n" for each in self._tickets),
        }
