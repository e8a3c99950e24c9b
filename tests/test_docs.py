"""The manual's examples run as written in an empty folder, and its links lead somewhere.

scripts/refresh_manual.py says how each kind of block is run.
"""

import re
import runpy
import sys
from functools import partial
from pathlib import Path

import pytest
from typer.main import get_command

import suffrage
from helpers import ROOT
from suffrage import signal
from suffrage.cli import app
from suffrage.experiments.papers import thesis

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "refresh_manual.py"))
PAGES = SCRIPT["PAGES"]
COMMANDS = ROOT / "docs/reference/commands.md"
WITH_EXAMPLES = [page for page in PAGES if re.search(r"^```(sh|python|toml)$", page.read_text(), re.MULTILINE)]


def page_name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=page_name)
def test_examples_run(page, monkeypatch):
    monkeypatch.setattr(thesis, "reproduce_thesis", partial(thesis.reproduce_thesis, tables=["iris"]))
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)  # workers take longer to start than these examples to run
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    _, pictures = SCRIPT["run_page"](page)
    assert [source for source in pictures.values() if not source.exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    documented = re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs/reference/python.md").read_text(), re.MULTILINE)
    assert sorted(documented) == sorted([*suffrage.__all__, *signal.__all__])


def test_the_reference_has_every_command_and_option():
    sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", COMMANDS.read_text(), re.MULTILINE | re.DOTALL))
    for name, command in get_command(app).commands.items():
        options = [option for param in command.params for option in param.opts if option.startswith("--")]
        assert [option for option in options if option not in sections[name]] == [], "run `make examples`"
