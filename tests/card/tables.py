"""One small table in each format that can be normalized."""

import io
import sqlite3
from contextlib import closing
from datetime import date, datetime

import openpyxl


def workbook():
    book = openpyxl.Workbook()
    orders = book.active
    orders.title = "Orders"
    for row in (
        ["Quarterly orders"],
        [],
        ["id", "bin", "date", "time", "paid", "amount", "email"],
        [1, 501, date(2024, 3, 15), datetime(2024, 3, 15, 9, 30), True, 12.5, "orla@northfork.example"],
        [2, 7, date(2024, 4, 16), datetime(2024, 4, 16), False, 3, None],
    ):
        orders.append(row)
    orders["B4"].number_format = orders["B5"].number_format = "000000"
    stock = book.create_sheet("Stock")
    for row in (["type", "amount"], ["kettle", 4], ["pot", 5]):
        stock.append(row)
    book.create_sheet("Empty")
    book.save(file := io.BytesIO())
    return file.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(
            """
            CREATE TABLE staff (id INTEGER, email TEXT, grade TEXT, rate REAL, hired DATE, flags BLOB);
            INSERT INTO staff VALUES (1, 'orla@northfork.example', '12', 0.1, '2021-06-07', x'ff00');
            INSERT INTO staff VALUES (2, NULL, '13', 2, NULL, NULL);
            CREATE TABLE unused (id INTEGER);
            """
        )
        return connection.serialize()
