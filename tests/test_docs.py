"""The manual's examples run as written in an empty folder, and its links lead somewhere.

An `sh` block holds `suffrage` commands, whose output may go to a file with `>`. A block of any language whose first line
is a comment with only a file's name, such as `# rules.txt`, is saved under that name and not run. Any other `toml` block
is saved as study.toml.
"""

import re
import shlex
import sys
from functools import partial
from pathlib import Path

import pytest

from helpers import ROOT
from suffrage.experiments.papers import thesis

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w-]+\.\w+)\n")


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def run_command(cli, line):
    words = shlex.split(line, comments=True)
    if not words:
        return
    assert words[0] == "suffrage"
    arguments, destination = (words[1:-2], words[-1]) if words[-2] == ">" else (words[1:], None)
    done = cli(*arguments)
    assert done.status == 0, (line, done.err)
    assert done.out, line
    if destination:
        Path(destination).write_text(done.out, encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=page_name)
def test_examples_run(page, cli, monkeypatch):
    monkeypatch.setattr(thesis, "reproduce_thesis", partial(thesis.reproduce_thesis, tables=["iris"]))
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    for language, code in BLOCK.findall(page.read_text()):
        if named := FILE_NAME.match(code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "toml":
            Path("study.toml").write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, {"__name__": "__main__"})
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                run_command(cli, line)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
