"""Change parts of a .rules text and leave every other character as the person typed it."""

from collections.abc import Iterable

from rulegen.language.writer import counted_text, counts_text, setting_lines
from rulegen.model import Decision, Place, Program, Rule

Edit = tuple[int, int, str]


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """Put each edit's text in the place of `text[start:end]`. Edits do not overlap."""
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def with_counts_of(text: str, parsed: Program, recounted: Program) -> str:
    """`text`, which gave `parsed`, with the counts and seals of `recounted`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    edits: list[Edit] = []
    for name, old in parsed.decisions.items():
        new = recounted.decisions[name]
        if new == old or new.counted is None:
            continue
        for before, after in zip(old.branches, new.branches, strict=True):
            written, found = before.any_counts, after.any_counts
            counts = counts_text(found) if found else ""
            if written:
                edits.append((written.place.start, written.place.end, counts))
            else:
                edits.append((before.place.end, before.place.end, f"  {counts}"))
        if old.counted:
            edits.append((old.counted.place.start, old.counted.place.end, counted_text(new.counted)))
        else:
            end = _end_of(text, old)
            edits.append((end, end, f"{newline}  {counted_text(new.counted)}"))
    return spliced(text, edits)


def _end_of(text: str, decision: Decision) -> int:
    """Where a decision's last line ends, with its counts and its comment."""
    ends = [(rule.place, rule_end(rule)) for rule in decision.branches]
    ends += [(place, place.end) for _, place in setting_lines(decision)]
    return end_with_comment(text, *max(ends, key=lambda each: each[1]))


def rule_end(rule: Rule) -> int:
    """Where a rule ends, with its counts."""
    return (rule.any_counts or rule).place.end


def end_with_comment(text: str, place: Place, end: int) -> int:
    """Where the comment ends that stands beside a statement or a rule, or `end` if it has none."""
    return text.index(place.beside, end) + len(place.beside)
