"""Learn each example's rules again and export them. Run this after a change to a learner or an export."""

from collections.abc import Iterator
from pathlib import Path

import rulegen

HERE = Path(__file__).resolve().parent
# The rules to learn from each folder's table, and how.
LEARNED = {
    "boats/boats": {"target": "bateaux", "method": "id3"},
    "credit/credit": {"target": "Status"},
    "penguins/penguins": {"target": "species"},
    "penguins/penguins-fuzzy": {"target": "species", "method": "fuzzy"},
    "penguins/penguins-type2": {"target": "species", "method": "fuzzy", "type2": True},
}
# Rules that a person wrote, which are only exported.
WRITTEN = ["loan/loan", "orders/orders", "pneumonia/pneumonia"]


def files_of(example: str) -> Iterator[tuple[Path, str]]:
    """Each generated file of an example, and what it should hold."""
    path = HERE / f"{example}.rules"
    folder = path.parent.name
    if example in LEARNED:
        rules = rulegen.learn(path.with_name(f"{folder}.csv"), **LEARNED[example])
        yield path, str(rules)
    else:
        rules = rulegen.load(path)
    yield path.with_suffix(".py"), rules.to_python()
    yield path.with_suffix(".sql"), rules.to_sql("sqlite", table=folder)


if __name__ == "__main__":
    for example in [*LEARNED, *WRITTEN]:
        for path, text in files_of(example):
            path.write_bytes(text.encode())
            print(path.relative_to(HERE.parent))
