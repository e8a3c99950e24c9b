"""The command line. It parses and prints; each command imports what it needs only when it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from suffrage.cli import fit, predict, score, show, sounds, studies
from suffrage.cli.help import GroupedCommand
from suffrage.errors import UserError

app = typer.Typer(
    help="Evolve classifiers that a person can read.\n\nExample: suffrage fit iris",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(fit.fit, predict.predict, score.score, show.show),
    *(sounds.simulate, sounds.features, sounds.scan),
    *(studies.compare, studies.grid, studies.report, studies.reproduce, studies.ui),
):
    app.command(cls=GroupedCommand if command in (fit.fit, studies.compare) else None)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"suffrage {version('suffrage')}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Declare the options that come before any command."""


def _valid_example(error: Exception) -> str:
    """Typer says what is wrong with a number, but does not show one that it would take."""
    option = getattr(error, "param", None)
    if option is None or not any(word in str(error) for word in ("integer", "number", "than or equal to")):
        return ""
    return f" For example: {option.opts[0]} {option.default or 1}."


def run(arguments: Sequence[str]) -> int:
    """The exit status: 1 if a run failed, 2 for a user's mistake, 3 if the model cannot judge, or 130 after Ctrl-C."""
    try:
        return int(app(list(arguments) or ["--help"], prog_name="suffrage", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:  # as when the output goes to `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except UserError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except typer.TyperException as error:
        message = f"{error.format_message().rstrip('.')}.{_valid_example(error)} See --help."
    print("error:", " ".join(message.split()), file=sys.stderr)
    return 2


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # Importing the libraries makes a million lasting objects. Left alone, the collector would walk them again and
    # again, and once more on exit: a third of a short command's time.
    gc.set_threshold(300_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
