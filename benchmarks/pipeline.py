"""What `rulegen.learn` costs beside the learner's search, and how time and memory grow with the table.

    python benchmarks/pipeline.py [ROWS]

ROWS is the height of the last table, 10 million by default, which needs about 4 GB.
"""

import resource
import sys
import time
from statistics import median

import numpy as np
import polars as pl

import rulegen
from rulegen.learners.pipeline import fitting

RANDOM = np.random.default_rng(0)
WORDS = pl.Series([f"value {at}" for at in range(8)])
PIECE_ROWS = 200_000  # as a frame that was read from a file has them

searches = []
search = fitting.run_method


def timed_search(*arguments):
    start = time.perf_counter()
    draft = search(*arguments)
    searches.append(time.perf_counter() - start)
    return draft


def piece(rows, numbers, texts):
    columns = {f"n{at}": RANDOM.normal(size=rows) for at in range(numbers)}
    columns |= {f"t{at}": WORDS.gather(RANDOM.integers(0, len(WORDS), rows)) for at in range(texts)}
    truth = (columns["n0"] > 0.5) & (columns["n1"] < 0) | (columns["n2"] > 1)
    noisy = truth ^ (RANDOM.random(rows) < 0.05)
    return pl.DataFrame(columns).with_columns(y=WORDS.gather(noisy.view(np.uint8)))


def seconds(table):
    """Of the whole call, and of all in it but the search."""
    searches.clear()
    start = time.perf_counter()
    rulegen.learn(table, "y")
    whole = time.perf_counter() - start
    return whole, whole - sum(searches)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(height=10_000_000):
    fitting.run_method = timed_search
    print("| rows | numbers | texts | whole call, ms | all but the search, ms |\n|--:|--:|--:|--:|--:|")
    for rows, numbers, texts in [(1000, 40, 0), (1000, 20, 20), (1000, 3, 37), (50_000, 6, 8)]:
        table = piece(rows, numbers, texts)
        whole, around = map(median, zip(*(seconds(table) for _ in range(11)), strict=True))
        print(f"| {rows:,} | {numbers} | {texts} | {1000 * whole:.1f} | {1000 * around:.1f} |", flush=True)
    before = peak_megabytes()
    table = pl.concat([piece(PIECE_ROWS, 20, 0) for _ in range(height // PIECE_ROWS)], rechunk=False)
    size = peak_megabytes() - before
    whole, around = seconds(table)
    print(f"| {table.height:,} | 20 | 0 | {1000 * whole:,.0f} | {1000 * around:,.0f} |")
    ratio = (peak_megabytes() - before) / size
    print(f"\nThe last table takes {size:,.0f} MB. With it, learning peaks at {ratio:.2f} times that.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
