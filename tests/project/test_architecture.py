import ast
import subprocess
import sys
import tomllib

import pytest

from rulegen.cli import COMMANDS

# A part may import only those that are named before it.
LAYERS = [
    "text", "results", "errors", "forks", "limits", "files", "progress", "garbage", "options", "read_options",
    "model", "language", "interpreter", "tables",
    "solver", "evaluation", "monitoring", "explain", "check", "exporters", "remote", "verify", "learners",
    "pages", "running", "ruleset", "learning", "cli", "sklearn", "__main__",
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


@pytest.mark.parametrize(
    ("library", "part"),
    [
        ("numba", "learners"),
        ("lark", "language"),
        ("click", "cli"),
        ("sklearn", "sklearn"),
        ("flask", "pages"),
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
