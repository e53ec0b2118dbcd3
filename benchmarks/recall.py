"""A scoped recall among many precedents, against Chroma's own filtered query on the same vectors.

    python benchmarks/recall.py [--rows 100000] [--trials 20000] [--store local]

Times are CPU time. The vectors are seeded random ones of the default model's width, so no model is timed.
Exits 1 if a recall of memtest's is not the exact one. `--trials` also runs that many small trials, one after another.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

import numpy as np

from memtest import Memory
from memtest._core.memory import Backend
from memtest._stores import connect

WIDTH, LIMIT, QUERIES = 384, 5, 50
VENDORS, CATEGORIES = 1000, 11
SCOPES = {"vendor": ["vendor"], "vendor and category": ["vendor", "category"], "category": ["category"]}


class Numbered:
    """The text "7" is row 7 of a matrix."""

    name = "numbered"

    def __init__(self, count: int) -> None:
        vectors = np.random.default_rng(0).standard_normal((count, WIDTH), dtype=np.float32)
        self.vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self.vectors[[int(text) for text in texts]]


def timed(work: Callable[..., object], *args: object, **kwargs: object) -> tuple:
    start = time.process_time()
    return work(*args, **kwargs), time.process_time() - start


def chromas_own(rows: Sequence[Memory], embedder: Numbered) -> Callable[[str, dict[str, str]], list[str]]:
    import chromadb

    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("recall", embedding_function=None, metadata={"hnsw:space": "cosine"})
    for start in range(0, len(rows), 5000):
        batch = rows[start : start + 5000]
        ids = [row.name for row in batch]
        collection.add(ids=ids, embeddings=embedder.embed(ids), metadatas=[row.scope for row in batch])

    def query(text: str, scope: dict[str, str]) -> list[str]:
        clauses = [{key: value} for key, value in scope.items()]
        where = {"$and": clauses} if len(clauses) > 1 else clauses[0]
        return collection.query(query_embeddings=embedder.embed([text]), n_results=LIMIT, where=where)["ids"][0]

    return query


def recalls(backend: Backend, embedder: Numbered, count: int) -> bool:
    rows = [
        Memory(str(n), str(n), {"vendor": f"v{n % VENDORS}", "category": f"c{n % CATEGORIES}"}) for n in range(count)
    ]
    with backend.open("tenth") as store:
        _, tenth = timed(backend.load, store, rows[: count // 10])
    with backend.open("whole") as store:
        _, whole = timed(backend.load, store, rows)
        print(f"load: {count:,} rows in {whole:.1f} s, which is {whole / tenth:.1f} times a tenth of them")
        theirs, all_exact = chromas_own(rows, embedder), True
        print(f"\n{'scope':20} {'rows':>6} {'memtest':>9} {'exact':>6} {'Chroma':>9} {'exact':>6} {'ratio':>6}")
        for label, keys in SCOPES.items():
            ours, chromas = [], []
            for number in range(QUERIES):
                query, scope = str(count + number), {key: rows[number].scope[key] for key in keys}
                inside = np.array([n for n, row in enumerate(rows) if scope.items() <= row.scope.items()])
                cosines = embedder.vectors[inside].astype(np.float64) @ embedder.embed([query])[0]
                exact = [str(n) for n in inside[np.lexsort((inside, cosines.round(6)))[::-1][:LIMIT]]]
                found, seconds = timed(store.recall, query, scope=scope, limit=LIMIT)
                ours.append((seconds, [row.name for row in found] == exact))
                found, seconds = timed(theirs, query, scope)
                chromas.append((seconds, found == exact))
            times = [median(seconds for seconds, _ in side) * 1000 for side in (ours, chromas)]
            right = [sum(same for _, same in side) for side in (ours, chromas)]
            sides = " ".join(f"{ms:6.1f} ms {same:3}/{QUERIES}" for ms, same in zip(times, right, strict=True))
            print(f"{label:20} {len(inside):6,} {sides} {times[1] / times[0]:6.1f}")
            all_exact &= right[0] == QUERIES
    return all_exact


def peak_megabytes() -> str:
    try:
        import resource
    except ImportError:
        return "?"
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10):.0f}"


def trials(backend: Backend, count: int) -> None:
    """Open, verify empty, retain, list, recall, close."""

    def run(numbers: range) -> None:
        for number in numbers:
            with backend.open(str(number)) as store:
                store.list()
                store.retain("precedent", "0", scope={"vendor": "v0", "category": "c0"}, fields={"limit": 4000})
                store.list()
                store.recall("1", scope={"vendor": "v0"})

    tenth = count // 10
    for label, numbers in (("first tenth", range(tenth)), ("the rest", range(tenth, count))):
        _, seconds = timed(run, numbers)
        print(f"trials, {label}: {seconds / len(numbers) * 1000:.1f} ms each, peak {peak_megabytes()} MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000, help="0 to skip, or else at least 1,000")
    parser.add_argument("--trials", type=int, default=0, help="0 to skip, or else at least 10")
    parser.add_argument("--store", default="chroma", help="as for --memory")
    options = parser.parse_args()
    if 0 != options.rows < 1000 or 0 != options.trials < 10:
        parser.error("use at least 1,000 rows and 10 trials, or 0")
    if options.trials:
        with closing(connect(options.store, Numbered(2), Path())) as backend:
            trials(backend, options.trials)
    if not options.rows:
        return 0
    embedder = Numbered(options.rows + QUERIES)
    with closing(connect(options.store, embedder, Path())) as backend:
        return 0 if recalls(backend, embedder, options.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
