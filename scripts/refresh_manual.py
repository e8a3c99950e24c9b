"""Run the manual's examples, and refresh the outputs and pictures that its pages show.

Usage: python scripts/refresh_manual.py [PAGE.md ...]

Each page runs in an empty folder, block by block:

- An `sh` block holds `suffrage` commands, whose output may go to a file with `>`. A `python` block is executed.
- A block whose first line is a comment with only a file's name, such as `# rules.txt`, is saved under that name.
  Any other `toml` block is saved as study.toml.
- The `text` block under `<!-- output -->` gets what the last example printed. `<!-- output: paragraphs 1 3 -->` keeps
  only those paragraphs, and `<!-- output: lines 5 -->` keeps the first five lines.
- The image under `<!-- picture: FILE -->` is copied from FILE, which an example wrote.
"""

import io
import re
import shlex
import shutil
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from suffrage import RuleListClassifier, cli, read_table
from suffrage.plotting import new_figure

ROOT = Path(__file__).resolve().parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
PART = re.compile(
    r"^(?P<marker><!-- output(?:: (?P<selection>[\w ]+))? -->\n)?```(?P<language>\w+)\n(?P<code>.*?)^```"
    r"|^<!-- picture: (?P<source>\S+) -->\n!\[[^\]]*\]\((?P<image>[^)]+)\)",
    re.MULTILINE | re.DOTALL,
)
FILE_NAME = re.compile(r"# ([\w-]+\.\w+)\n")
WATTS_PER_NM_RPM = 2 * np.pi / 60


def run_command(line: str) -> str:
    """Run one line of an `sh` block, and return what it shows on standard output."""
    words = shlex.split(line, comments=True)
    if not words:
        return ""
    if words[0] != "suffrage":
        raise ValueError(f"an sh block holds only suffrage commands, so put this in a text block: {line}")
    is_redirected = words[-2:-1] == [">"]
    with redirect_stdout(io.StringIO()) as printed:
        status = cli.run(words[1:-2] if is_redirected else words[1:])
    if status or not printed.getvalue():
        raise RuntimeError(f"this printed nothing or failed, with exit status {status}: {line}")
    if is_redirected:
        Path(words[-1]).write_text(printed.getvalue(), encoding="utf-8")
        return ""
    return printed.getvalue()


def run_block(language: str, code: str) -> str:
    """Run or save one block in the working folder, and return what it printed."""
    if named := FILE_NAME.match(code):
        Path(named[1]).write_text(code, encoding="utf-8")
    elif language == "toml":
        Path("study.toml").write_text(code, encoding="utf-8")
    elif language == "sh":
        return "".join(run_command(line) for line in code.replace("\\\n", " ").splitlines())
    elif language == "python":
        with redirect_stdout(io.StringIO()) as printed:
            exec(code, {"__name__": "__main__"})
        return printed.getvalue()
    return ""


def selected(output: str, selection: str | None) -> str:
    output = output.strip("\n")
    if selection is None:
        return output
    unit, *numbers = selection.split()
    if unit == "lines":
        return "\n".join([*output.splitlines()[: int(numbers[0])], "..."])
    paragraphs = output.split("\n\n")
    return "\n\n".join(paragraphs[int(number) - 1] for number in numbers)


def run_page(page: Path) -> tuple[str, dict[Path, Path]]:
    """Run a page in the working folder. Return its refreshed text, and the new file for each of its pictures."""
    pictures: dict[Path, Path] = {}
    output = ""

    def refreshed(part: re.Match[str]) -> str:
        nonlocal output
        if part["source"]:
            pictures[page.parent / part["image"]] = Path(part["source"])
        elif part["marker"]:
            return f"{part['marker']}```text\n{selected(output, part['selection'])}\n```"
        else:
            output = run_block(part["language"], part["code"])
        return part[0]

    return PART.sub(refreshed, page.read_text(encoding="utf-8")), pictures


def draw_ai4i_physics(path: Path) -> None:
    """Show the rows that rule-list flags beside the limits from which ai4i's author simulated the failures."""
    machines = read_table("ai4i")
    X = machines.X
    model = RuleListClassifier(random_state=0).fit(X, machines.y)
    flagged, deciding_rule = model.predict(X) == "1", np.asarray(model.explain(X))
    speed, torque = X["Rotational speed [rpm]"], X["Torque [Nm]"]
    cooling = X["Process temperature [K]"] - X["Air temperature [K]"]
    bad_power = ~(speed * torque * WATTS_PER_NM_RPM).between(3500, 9000)
    too_hot = (speed < 1380) & (cooling < 8.6)
    with new_figure(path, (10, 4.2)) as figure:
        power_axes, heat_axes = figure.subplots(1, 2)
        for axes, values, beyond in ((power_axes, torque, bad_power), (heat_axes, cooling, too_hot)):
            # A panel has every row of the rules that are mostly about its cause, and none that other rules flag.
            shown = flagged & (beyond.groupby(deciding_rule).transform("mean") > 0.5)
            axes.plot(speed[~flagged], values[~flagged], ".", color="0.8", ms=3, label="no failure predicted")
            axes.plot(speed[shown], values[shown], ".", color="C3", ms=5, label="flagged by a rule for this cause")
            axes.set_xlabel("rotational speed [rpm]")
        speeds = np.linspace(speed.min(), speed.max())
        for watts in (3500, 9000):
            power_axes.plot(speeds, watts / WATTS_PER_NM_RPM / speeds, "k--", lw=1)
        power_axes.set(title="Power under 3,500 W or over 9,000 W", ylabel="torque [Nm]")
        corner = [speed.min(), 1380, 1380], [8.6, 8.6, cooling.min()]
        heat_axes.plot(*corner, "k--", lw=1, label="the true limits, which the learner was not told")
        heat_axes.set(title="Too little cooling at a low speed", ylabel="process minus air temperature [K]")
        heat_axes.set_xlim(1150, 1900)
        figure.legend(*heat_axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)


def refresh(page: Path) -> None:
    with TemporaryDirectory() as folder, chdir(folder):
        text, pictures = run_page(page)
        for image, source in pictures.items():
            shutil.copy(source, image)
    page.write_text(text, encoding="utf-8")
    if page == README:
        draw_ai4i_physics(ROOT / "docs" / "pictures" / "ai4i-physics.png")


if __name__ == "__main__":
    sys.path.insert(0, "")  # so that an example can import a file that its page saved
    marked = [page for page in PAGES if re.search("<!-- (output|picture)", page.read_text(encoding="utf-8"))]
    for chosen in [Path(name).resolve() for name in sys.argv[1:]] or marked:
        refresh(chosen)
