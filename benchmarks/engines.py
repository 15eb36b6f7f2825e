"""Compare every evaluator with the row interpreter on a million generated rule-row pairs each.

Usage: python benchmarks/engines.py [columns python sqlite duckdb postgres mariadb mysql spark bigquery ...]
It starts and stops its own servers, as the tests do, and takes some minutes for each.
CONTRIBUTING.md says how to get MySQL.
"""

import sys
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import servers
import stores
from generate import frame_of, generate_program, generate_rows, specified

from rulegen.exporters.python import compile_python
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.output_columns import output_columns
from rulegen.model.outputs import outputs

PAIRS = 1_000_000
EVALUATORS = ["columns", "python", "sqlite", "duckdb", "postgres", "mariadb", "mysql", "spark", "bigquery"]
STANDARD = ["standard-sqlite", "standard-duckdb", "standard-postgres"]
FIRST_SEED = 1_000  # past those of the tests


def by_columns(program, rows):
    table = Evaluation(program, frame_of(program, rows).to_dict(), len(rows))
    answers, rules = (each.to_list() for each in output_columns(table, outputs([table.decision])[:2]))
    chances = table.probabilities().tolist() if table.decision.labels else [[]] * len(rows)
    return zip(answers, rules, chances, strict=True)


def by_python(program, rows):
    module = compile_python(program)
    for row in rows:
        chances = [*module.predict_proba(row).values()] if module.LABELS else []
        yield module.predict(row), module.explain(row)["rule"], chances


def in_process(answer, seed, height, **options):
    program = generate_program(seed, **options)
    rows = generate_rows(program, seed, height)
    needed = program.only(list(program.decisions)[-1])
    rows = [{name: row[name] for name in needed.inputs} for row in rows]
    found = zip(rows, answer(needed, rows), strict=True) if needed.inputs else ()
    wrong = [row for row, each in found if each != specified(needed, row)]
    return wrong, height * sum(len(each.rules) for each in needed.decisions.values())


def trial_of(name, stack):
    if name in STANDARD:
        return partial(trial_of(name.removeprefix("standard-"), stack), standard=True)
    if name in ("columns", "python"):
        return partial(in_process, by_columns if name == "columns" else by_python)
    if name == "bigquery":
        from bigquery import BigQueryStore

        return partial(stores.mismatches, BigQueryStore(), names=stores.BIGQUERY_NAMES)
    if name in ("sqlite", "duckdb"):
        store = getattr(stores, f"{name}_store")(Path(stack.enter_context(TemporaryDirectory())))
    else:
        server = stack.enter_context(getattr(servers, name)())
        store = stores.SparkStore(server) if name == "spark" else stores.server_store(server)
    return partial(stores.mismatches, store)


def main():
    print("| evaluator | files | rule-row pairs | mismatches |\n|---|--:|--:|--:|")
    for name in sys.argv[1:] or [*EVALUATORS, *STANDARD]:
        height = 4_000 if name == "spark" else 1_000  # it takes far longer to plan a query than to run it
        files = pairs = mismatches = 0
        with ExitStack() as stack:
            trial, seeds = trial_of(name, stack), count(FIRST_SEED)
            while pairs < PAIRS:
                seed = next(seeds)
                wrong, run = trial(seed, height, wide=seed % 5 > 0)
                files, pairs, mismatches = files + 1, pairs + run, mismatches + len(wrong)
                if wrong:
                    print(f"{name}, seed {seed}: {wrong[0]}", file=sys.stderr)
        print(f"| {name} | {files} | {pairs:,} | {mismatches} |", flush=True)


if __name__ == "__main__":
    main()
