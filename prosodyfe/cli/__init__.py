"""The command line. Each command is a module with `configure(parser)` and `run(args)`."""

import argparse
import importlib
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from prosodyfe.cli import startup
from prosodyfe.core.errors import ProsodyError

COMMANDS = {
    "say": "speak a text",
    "apply": "give a recording the prosody of its text",
    "plan": "show the prosody planned for a text",
    "align": "time the words of a recording",
    "retune": "give a recording another pitch curve",
    "redo": "render one sentence of a finished chapter again",
    "batch": "apply to a whole corpus",
    "detect": "say which word a recording stresses",
    "tones": "say which tones a recording has",
    "train": "fit a model to your own data",
    "serve": "run an OpenAI-compatible speech server",
    "plugins": "list, create and check plugins",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def console() -> NoReturn:
    """The installed command."""
    startup.run(main)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = _Parser(prog="prosodyfe", description="Focus-aware prosody for any voice.")
    if "--version" in argv[:1]:  # Looked up only then: it would double the time of --help.
        from importlib.metadata import version

        print("prosodyfe", version("prosodyfe"))
        return 0
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name in argv[:1]:  # Only the chosen command is imported.
            module = importlib.import_module(f"prosodyfe.cli.{name}")
            module.configure(command)
            chosen = command
    # Intermixed, so that an optional TEXT may follow a flag. argparse refuses it over subparsers.
    if argv and argv[0] in COMMANDS and not getattr(module, "HAS_SUBCOMMANDS", False):
        args = chosen.parse_intermixed_args(argv[1:])
    else:
        args = parser.parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _report(f"warning: {message}")
            status = vars(args).get("instead", module.run)(args) or 0  # As --list-chapters is.
            sys.stdout.flush()
            return status
    except ProsodyError as error:
        _report(str(error))
        return 1
    except KeyboardInterrupt as stop:
        _report("; ".join(["stopped", *getattr(stop, "__notes__", ())]))
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _report(message: str) -> None:
    print("prosodyfe:", " ".join(message.split()), file=sys.stderr)
