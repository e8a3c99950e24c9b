"""The manual's examples run as written in an empty folder, and its links lead somewhere.

scripts/refresh_manual.py says how each kind of block is run.
"""

import re
import runpy
import shutil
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


def without_timings(text):
    """Give the lines, without the last column of a table whose heading ends in `fit s`."""
    table = re.compile(r" +fit s\n─+\n(?:.* \d+\.\d{3}\n)+")
    return table.sub(lambda found: re.sub(r" +(fit s|[\d.]+)\n|─+\n", "\n", found[0]), text).splitlines()


def test_only_timings_may_differ_from_a_page():
    table = "method  rules  fit s\n────\ncart  3.0  0.004\n\nAUC 0.912\n"
    assert without_timings(table) == without_timings(table.replace("0.004", "10.512"))
    assert without_timings(table) != without_timings(table.replace("3.0", "4.0"))
    assert without_timings(table) != without_timings(table.replace("0.912", "0.913"))


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=page_name)
def test_examples_print_what_the_page_shows(page, store, request, monkeypatch):
    if re.search(r"^```sh\n[^`]*reproduce thesis", page.read_text(encoding="utf-8"), re.MULTILINE):
        shutil.copytree(request.getfixturevalue("thesis_study").store, store, dirs_exist_ok=True)
    monkeypatch.setattr(thesis, "reproduce_thesis", partial(thesis.reproduce_thesis, tables=["iris"]))
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)  # workers take longer to start than these examples to run
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    refreshed, pictures = SCRIPT["run_page"](page)
    assert without_timings(refreshed) == without_timings(page.read_text(encoding="utf-8")), "run `make examples`"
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
