"""The manual's examples run as written in an empty folder, and its links lead somewhere.

scripts/refresh_manual.py says how each kind of block is run.
"""

import re
import runpy
import sys
from functools import partial
from pathlib import Path

import pytest

from helpers import ROOT
from suffrage.experiments.papers import thesis

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "refresh_manual.py"))
PAGES = SCRIPT["PAGES"]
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
