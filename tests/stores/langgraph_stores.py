"""LangGraph stores as a user would hand them to memtest."""

import os
import sqlite3
from contextlib import closing, contextmanager
from functools import partial


def _index(embedder, distance):
    return {"distance_type": distance, "dims": 384, "embed": lambda texts: embedder.embed(texts).tolist()}


@contextmanager
def postgres(embedder, distance="cosine"):
    from langgraph.store.postgres import PostgresStore

    with PostgresStore.from_conn_string(
        os.environ["MEMTEST_TEST_LANGGRAPH_POSTGRES"], index=_index(embedder, distance)
    ) as store:
        store.setup()
        yield store


@contextmanager
def sqlite(embedder, distance="cosine"):
    from langgraph.store.sqlite import SqliteStore

    driver = sqlite3 if hasattr(sqlite3.Connection, "enable_load_extension") else __import__("pysqlite3")
    with closing(driver.connect(":memory:", check_same_thread=False, isolation_level=None)) as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        store = SqliteStore(connection, index=_index(embedder, distance))
        store.setup()
        yield store


postgres_l2 = partial(postgres, distance="l2")
sqlite_l2 = partial(sqlite, distance="l2")
sqlite_inner_product = partial(sqlite, distance="inner_product")


def without_an_index():
    from langgraph.store.memory import InMemoryStore

    return InMemoryStore()


def with_another_model():
    """Its vectors only say whether a text is about freight."""
    from langgraph.store.memory import InMemoryStore

    return InMemoryStore(index={"dims": 2, "embed": lambda texts: [[0.6, 0.8 * ("freight" in t)] for t in texts]})
