import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from collections import Counter

import pytest

from rulegen.cli import COMMANDS

# A part may import only those that are named before it.
LAYERS = [
    "text", "results", "errors", "forks", "limits", "files", "progress", "garbage", "options", "read_options",
    "model", "language", "highlighting", "interpreter", "tables", "decision_tables",
    "solver", "evaluation", "monitoring", "explain", "check", "exporters", "remote", "verify", "learners",
    "suggestions", "pages", "running", "ruleset", "learning", "comparison",
    "start_page",
    "cli", "sklearn", "__main__",
]  # fmt: skip
HEAVY = {"numba", "numpy", "polars", "pandas", "rich", "sklearn", "duckdb", "flask", "sqlalchemy"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def edges(root):
    """Who imports what: a part of rulegen, its file, and the dotted name that it imports."""
    paths = [path.relative_to(root / "rulegen") for path in (root / "rulegen").rglob("*.py")]
    return [
        (path.parts[0].removesuffix(".py"), str(path), name.split("."))
        for path in paths
        for name in imports(root / "rulegen" / path)
    ]


def test_imports_run_one_way(edges):
    inner = [
        (part, path, name[1]) for part, path, name in edges if name[0] == "rulegen" and part != "__init__"
    ]
    upward = {(path, used) for part, path, used in inner if used in LAYERS[LAYERS.index(part) + 1 :]}
    assert not upward


def test_no_modules_import_one_another_in_a_circle(root, edges):
    def module_of(parts):
        files = (
            f"{'/'.join(parts[1:end])}{tail}" for end in (len(parts), -1) for tail in (".py", "/__init__.py")
        )
        return next((file for file in files if file[0] != "/" and (root / "rulegen" / file).exists()), None)

    order = graphlib.TopologicalSorter()
    for _, path, name in edges:
        if name[0] == "rulegen" and (used := module_of(name)) and used != path:
            order.add(path, used)
    assert len(list(order.static_order())) > 100  # a circle raises CycleError


def test_no_two_classes_share_a_name(root):
    sources = (path.read_text("utf-8") for path in (root / "rulegen").rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert [name for name, times in names.items() if times > 1] == []


@pytest.mark.parametrize(
    ("library", "part"),
    [
        ("numba", "learners"),
        ("lark", "language"),
        ("click", "cli"),
        ("sklearn", "sklearn"),
        ("flask", "pages"),
        ("openpyxl", "decision_tables"),
        ("pygments", "highlighting"),
    ],
)
def test_a_library_stays_in_its_part(edges, library, part):
    assert {user for user, _, name in edges if name[0] == library} == {part}


def test_every_package_and_template_is_shipped(root):
    setup = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]
    assert all(path.with_name("__init__.py").exists() for path in (root / "rulegen").rglob("*.py"))
    for package in ("grammar", "templates"):
        patterns = [*setup["package-data"][f"rulegen.{package}"], "__init__.py", "__pycache__/*"]
        shipped = {path for pattern in patterns for path in (root / package).glob(pattern)}
        assert {path for path in (root / package).rglob("*") if path.is_file()} == shipped


def imported_by(*calls):
    script = f"""
import sys
from rulegen.cli import main
for call in {calls!r}:
    assert not main(call, standalone_mode=False)
print(*sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    assert not imported_by(["--help"]) & {*HEAVY, "lark", "jinja2"}
    assert not imported_by(*([name, "--help"] for name in COMMANDS)) & HEAVY


def test_commands_on_rules_alone_import_nothing_heavy(policy, write):
    path = str(write("policy.rules", str(policy)))
    calls = [["check", path], ["fmt", path], ["explain", path, "income=1", "debt=2"], ["diff", path, path]]
    assert not imported_by(*calls, *(["export", path, "--to", to] for to in ("python", "sql"))) & HEAVY


def test_only_learning_imports_numba(examples):
    files = [str(examples / "boats" / name) for name in ("boats.rules", "boats.csv")]
    assert "numba" not in imported_by(["run", *files], ["evaluate", *files])


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example(name, cli):
    assert f"rulegen {name} " in cli(name, "--help").stdout.partition("Example")[2]
