"""The few fixtures that every area wants."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import rulegen
from rulegen.cli import main

POLICY = """\
input income: number ask "What is the yearly income?"
input debt: number
input `late payments`: number
input owner: boolean
input opened: date

let burden = debt / income

term income is low: falls 25000 to 40000
term income is middling: rises 25000 to 40000, falls 60000 to 80000

decide risk by strongest
  if income is low and burden > 0.4 then "high"
  if `late payments` >= 3 then "high"
  if income is not low then "normal" weight 0.8
  else "normal"

decide loan
  rule no_figures: if burden is missing then "review" because "Policy 4.2"
  if risk = "high" then "decline"
  if not owner and (opened >= 2024-01-01 or 0.3 < burden <= 0.6) then "review"
  else "approve"

example income = 20000, debt = 10000 gives loan = "decline"
example income = 0, debt = 10000, owner = true gives loan = "review"
"""


def pytest_addoption(parser):
    parser.addoption(
        "--servers",
        action="store_true",
        help="Also run the tests that need a database server, Spark, a browser or another outside tool.",
    )


def pytest_collection_modifyitems(config, items):
    needs = {
        "servers": "database servers, Java and ZetaSQL",
        "browser": "Chromium and Firefox",
        "tools": "dbt or LibreOffice",
    }
    for item in [] if config.getoption("--servers") else items:
        for marker, programs in needs.items():
            if item.get_closest_marker(marker):
                item.add_marker(pytest.mark.skip(f"needs {programs}: .ci/run installs and runs these"))


@pytest.fixture(autouse=True)
def java_only_for_servers(request, monkeypatch):
    """`verify` would start the PMML engines wherever they are installed."""
    if not request.node.get_closest_marker("servers"):
        monkeypatch.setattr("rulegen.exporters.pmml.running.installed_engines", dict)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def examples(root):
    return root / "examples"


@pytest.fixture(scope="session")
def policy():
    """Rules that use the whole language: a let, terms, a scoring policy, a chain and examples."""
    return rulegen.parse(POLICY)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Work in a scratch folder. `write(name, text or bytes)` puts a file there and returns its path."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def cli():
    """`cli("check", path, exit_code=1)` runs a command in this process, and checks how it exits."""

    def cli(*arguments, exit_code=0, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return cli
