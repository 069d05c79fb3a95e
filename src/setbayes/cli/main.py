"""The `setbayes` command."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from setbayes import __version__
from setbayes.cli.running import fail
from setbayes.errors import InputError

_COMMANDS = (
    "ask",
    "check",
    "repair",
    "decide",
    "audit",
    "pool",
    "describe",
    "principles",
    "convert",
)


class _Commands(click.Group):
    """Imports a command's module only when it is used, so that start-up stays short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(import_module(f"setbayes.cli.{cmd_name}"), cmd_name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="setbayes")
def setbayes() -> None:
    """What follows from partial knowledge of a probability distribution.

    Exit status: 0 answered, 1 inconsistent, 2 bad input or an undefined question,
    3 a limit was reached.
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        return setbayes.main(arguments, "setbayes", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        message = f"{error.format_message().rstrip('.')}; see --help"
        return fail(InputError(message), "--json" in arguments)
    except click.Abort:
        print("Interrupted.", file=sys.stderr)
        return 130


def main() -> None:
    gc.set_threshold(50_000)  # imports and parsing make many objects, and hardly any garbage
    # Results get a descriptor of their own, so that nothing a solver prints can land among them.
    results = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.stdout = os.fdopen(results, "w", encoding=sys.stdout.encoding, errors="replace")
    status = run(sys.argv[1:])
    sys.stderr.flush()
    os._exit(status)  # at once, even if a solver is still at work on another thread
