"""The workbench's start page: choose a target and a goal, compare the methods, and open the rules of one."""

import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from rulegen.comparison.comparing import compare
from rulegen.errors import OptionError, RulegenError
from rulegen.evaluation.weights import Frequency
from rulegen.language.writer import write
from rulegen.learners.options import POINT_OPTIONS
from rulegen.learners.pipeline.header import with_header, without_header
from rulegen.learning import Trainer, learn
from rulegen.pages.rendering import render
from rulegen.pages.workbench.actions import Workbench
from rulegen.pages.workbench.holdout import TRAINING_PART, WorkbenchTables
from rulegen.pages.workbench.rules_file import RulesFile
from rulegen.text import counted

_RARE_SHARE = 0.2  # with a class this rare, the goal that is offered first is balanced accuracy
_MOST_CLASSES = 50  # of a column of numbers, for the choice between classes and amounts to be offered


class StartPage:
    """Everything is learned from the training rows, so the workbench's held-out rows are truly unseen.

    Each action takes the form's fields. Once rules are opened, `workbench` takes over.
    """

    def __init__(self, tables: WorkbenchTables) -> None:
        self.tables, whole = tables, tables.whole
        self.workbench: Workbench | None = None
        self._stem = whole.sql_name if Path(whole.sql_name).name == whole.sql_name else "rules"
        self.key = RulesFile(self._free_name()).key
        self._cells = whole.cells
        if not tables.is_training.all():
            self._cells = replace(whole.cells.without(~tables.is_training), name=TRAINING_PART + whole.name)
        self._opening = threading.Lock()

    def page(self) -> str:
        whole = self.tables.whole
        names = [name for name in self.tables.profiles.names if name != whole.weights]
        return render(
            "start/page",
            tables=self.tables,
            names=names,
            target=whole.target and whole.cells.find(whole.target),
            file_name=self._free_name(),
            folder=os.getcwd(),
        )

    def goals(self, target: str, kind: str = "", **_: object) -> str:
        """What the target holds, and the goals that suit it."""
        data = Trainer(self._cells, target, **self._options(target, kind)).data
        problem, context = data.problem, dict[str, Any](target=target, spread=None)
        if problem.amounts is None:
            shares = problem.class_totals / problem.class_totals.sum()
            order = np.argsort(-shares, kind="stable")
            has_choice = type(problem.labels[0]) is int and len(order) > 2
            context |= {"classes": [(problem.labels[at], shares[at]) for at in order]}
            context["usual_goal"] = (
                "balanced" if len(order) == 2 and shares.min() < _RARE_SHARE else "accuracy"
            )
        else:
            has_choice = len(np.unique(problem.amounts)) <= _MOST_CLASSES
            context["spread"] = problem.amounts.min(), np.median(problem.amounts), problem.amounts.max()
        return render("start/goals", has_choice=has_choice or bool(kind), **context)

    def choices(self, target: str, **form: Any) -> str:
        options = self._options(target, **form)
        comparison = compare(self._cells, target, **options)
        notes = comparison.notes
        if chosen := comparison.recommended:  # only learning notices a likely leak
            notes = (*learn(self._cells, target, **chosen.options).notes, *notes)
        return render("start/choices", comparison=comparison, notes=dict.fromkeys(notes), tables=self.tables)

    def open(self, target: str, file_name: str, choice: Mapping[str, str] | None, **form: Any) -> str:
        """Learn with the chosen method, detail and goal, or with no `choice` start from no rules."""
        path = _new_path(file_name)
        options = self._options(target, **form)
        if choice is None:
            text = self._without_rules(target, options)
        else:
            options |= {key: choice[key] for key in ("method", "detail", "goal")}
            text = str(learn(self._cells, target, **options))
        with self._opening:
            if self.workbench is not None:
                raise RulegenError(f"{self.workbench.file.path.name} is open already. Load this page again.")
            _create(path, text)
            self.workbench = Workbench(path, self.tables.with_target(target))
        return ""

    def _options(
        self, target: str, kind: str = "", goal: str = "", ignore: Sequence[str] = (), **limits: str
    ) -> dict[str, Any]:
        """The keywords of `learn` for the form's fields."""
        whole = self.tables.whole
        options = asdict(whole.options) | {"ignore": [name for name in ignore if name != target]}
        if whole.weights:
            options["frequency" if isinstance(whole.weights, Frequency) else "weights"] = whole.weights
        if kind == "number":
            options["numeric"] = (*whole.options.numeric, target)
        elif kind == "classes":
            options["categorical"] = [target]
        if goal in POINT_OPTIONS:
            return options | {goal: f"{limits[goal]}%", "positive": limits["positive"]}
        return options | {"goal": goal or None}

    def _without_rules(self, target: str, options: dict[str, Any]) -> str:
        """The header has the form's goal and its ignored columns, for suggestions to follow."""
        data = Trainer(self._cells, target, **options).data
        plain = options | dict.fromkeys((*POINT_OPTIONS, "positive", "goal"))
        plain["ignore"] = [*options["ignore"], *(each.name for each in data.problem.features)]
        if data.problem.amounts is not None:  # with no other column, it could be taken for classes
            plain["numeric"] = (*options["numeric"], target)
        elif options.get("goal") == "probability":
            plain["method"] = "points"  # a list's suggestions would be judged by its labels
        program = without_header(learn(self._cells, target, **plain).program)
        rows = counted(data.problem.height, "row")
        origin = f"{target}, learned from {self._cells.name} ({rows}) by hand."
        return write(with_header(program, origin, data.options.command_line()))

    def _free_name(self) -> str:
        names = (f"{self._stem}{f'-{at}' * (at > 1)}.rules" for at in count(1))
        return next(name for name in names if not os.path.lexists(name))


def _new_path(file_name: str) -> Path:
    name = file_name.strip()
    if not name.removesuffix(".rules") or Path(name).name != name or not name.isprintable():
        raise OptionError("Give the file a plain name, with no folder, such as loans.rules.")
    return Path(name if name.endswith(".rules") else f"{name}.rules")


def _create(path: Path, text: str) -> None:
    try:
        with path.open("xb") as file:
            file.write(text.encode())
    except FileExistsError:
        raise RulegenError(f"{path} exists already. Choose another name.") from None
    except OSError as error:
        raise RulegenError(f"Cannot write {path}: {error.strerror}.") from error
