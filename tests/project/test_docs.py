"""Run the examples of the docs. CONTRIBUTING.md says how they are written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rulegen

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A command, with its continued lines and any here-document, and then what it prints.
STEP = re.compile(r"^\$ ((?:.*\\\n)*(?:.*<<'(\w+)'.*\n(?:.*\n)*?\2|.*))\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def run(command, cli):
    exit_code = int(command.endswith("# exits 1"))
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", command)
    if command.startswith("rulegen ") and not re.search(r"[|<>;&*]", unquoted):
        words = shlex.split(command.replace("\\\n", " "), comments=True)
        return cli(*words[1:], exit_code=exit_code).output
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        env={**os.environ, "PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == exit_code, f"$ {command}\n{done.stdout}"
    return done.stdout


def assert_shows(command, printed, shown):
    rest = printed
    for piece in filter(None, map(str.strip, re.split(r"\n|\.\.\.", shown))):
        assert piece in rest, f"$ {command}\ndoes not print {piece!r} there:\n{printed}"
        rest = rest.partition(piece)[2]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, examples, cli, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "rules":
            rulegen.parse(code)
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "console":
            assert code.startswith("$ ")
            for command, _, shown in STEP.findall(code):
                assert_shows(command, run(command, cli), shown)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    targets = {}
    for page in PAGES:
        prose = BLOCK.sub("", page.read_text("utf-8"))
        links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
        targets[page] = {(page.parent / link).resolve() for link in links}
        assert [target for target in targets[page] if not target.exists()] == [], page
    assert set(ROOT.resolve().glob("docs/**/*.md")) <= targets[ROOT / "README.md"]


def test_links_to_headings_find_them():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page, *link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8"))
    ]
    assert [
        (page.name, path, anchor)
        for page, path, anchor in links
        if anchor not in anchors(page.parent / path if path else page)
    ] == []
