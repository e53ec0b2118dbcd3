"""Invents a year's ledger for the expense categoriser: `python scripts/make_expenses.py FILE [ROWS]`.

A few suppliers are paid often and most seldom. Some move to another category in mid-year, and one payment in twenty is
booked outside its supplier's usual one.
"""

import csv
import random
import sys
from datetime import date, timedelta
from itertools import product
from pathlib import Path

CATEGORIES = ("Travel", "Stationery", "Software", "Repairs", "Catering", "Couriers", "Training", "Utilities")
PLACES = ("North", "South", "Harbour", "Valley", "Castle", "Bridge", "Market", "Station", "Abbey", "Meadow")
TRADES = ("Supplies", "Services", "Partners", "Works", "Trading", "Group", "Direct", "Depot")


def write_ledger(path: Path, rows: int) -> None:
    chance = random.Random(0)
    suppliers = [f"{place} {trade}" for place, trade in product(PLACES, TRADES)]
    chance.shuffle(suppliers)
    usual = {supplier: chance.choice(CATEGORIES) for supplier in suppliers}
    weights = [1 / rank for rank in range(1, len(suppliers) + 1)]
    with path.open("w", encoding="utf-8", newline="") as file:
        ledger = csv.writer(file, lineterminator="\n")
        ledger.writerow(["Paid", "Supplier", "Amount", "Category"])
        for row in range(rows):
            if row == rows // 2:
                usual.update({supplier: chance.choice(CATEGORIES) for supplier in suppliers[::3]})
            (supplier,) = chance.choices(suppliers, weights)
            category = chance.choice(CATEGORIES) if chance.random() < 0.05 else usual[supplier]
            day = date(2024, 1, 1) + timedelta(366 * row // rows)
            ledger.writerow([day, supplier, f"{chance.lognormvariate(4.5, 1):.2f}", category])


if __name__ == "__main__":
    write_ledger(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 600)
