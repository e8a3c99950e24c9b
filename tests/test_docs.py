"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from helpers import ROOT, mixed_table, write_long, write_sounds

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_examples_run(page, cli):
    X, y = mixed_table()
    X.assign(state=y).to_csv("plant.csv", index=False)
    write_sounds(Path("sounds"))
    write_long(Path("monday.wav"), [0.5], 1)
    for language, code in BLOCK.findall(page.read_text()):
        if language == "toml":
            Path("study.toml").write_text(code)
        elif language == "python":
            exec(code, {"__name__": "__main__"})
        else:
            for line in code.splitlines():
                done = cli(*shlex.split(line, comments=True)[1:])
                assert done.status == 0 and done.out, (line, done.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
