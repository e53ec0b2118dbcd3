"""memtest looks at the memory after each step, which must not make a long scenario quadratic."""

import random

from test_chroma_store import Scattered

from memtest._stores import connect
from memtest._stores.local import LocalTable


def test_a_look_at_a_growing_store_reads_each_row_about_once(tmp_path, monkeypatch):
    counts = []
    for name in ("read", "fetch"):

        def counted(table, wanted, method=getattr(LocalTable, name)):  # noqa: B008
            counts.append(len(rows := method(table, wanted)))
            return rows

        monkeypatch.setattr(LocalTable, name, counted)
    with connect("local", Scattered(), tmp_path).open("growing") as store:
        for number in range(500):
            store.retain(f"row {number}", "text")
            assert len(store.look()) == number + 1
    assert 500 <= sum(counts) < 1000


def test_a_look_agrees_with_a_listing_after_any_writes(tmp_path):
    chance = random.Random(1)
    with connect("local", Scattered(), tmp_path).open("changing") as store:
        for step in range(600):
            name = f"row {chance.randrange(150)}"
            if step == 400:
                store.reset()
            elif chance.random() < 0.1:
                store.forget(name)
            else:
                store.retain(name, f"text {step}")
            assert store.look() == store.list()
