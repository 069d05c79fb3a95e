"""The arguments that commands share, each group handed to the command as one object."""

import functools
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import click

from setbayes import clock
from setbayes.cli.running import Session
from setbayes.errors import InputError
from setbayes.formats.load import Files
from setbayes.formats.outputs import picture_format
from setbayes.model.numbers import exact

Command = Callable[..., int]


class ExactNumber(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A number as the language writes it: 0.05, 5% or 1/20."""

    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> Fraction:
        try:
            return exact(value)
        except InputError as error:
            self.fail(error.message, param, ctx)


class _PictureFile(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "file"

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        try:
            picture_format(value)
        except InputError as error:
            self.fail(error.message, param, ctx)
        return value


plot_option = click.option(
    "--plot", type=_PictureFile(), metavar="FILE", help="Draw a picture: .png, .svg or .pdf."
)
given_option = click.option("--given", metavar="FORMULA", help="Condition on this evidence.")


def session_options(command: Command) -> Command:
    """Adds the parameter `session`."""

    @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
    @click.option(
        "--time-limit",
        type=click.FloatRange(min=0),
        default=clock.DEFAULT_SECONDS,
        metavar="SECONDS",
        help="Stop then, and print what is known.  [default: 60]",
    )
    @functools.wraps(command)
    def wrapped(as_json: bool, time_limit: float, **others: Any) -> int:
        return command(session=Session(as_json, time_limit), **others)

    return wrapped


def file_options(command: Command) -> Command:
    """Adds the argument FILE, and hands it over as the parameter `files`."""

    @click.argument("file")
    @click.option("--with", "added", multiple=True, metavar="FILE", help="Add its statements.")
    @click.option("--rounded", is_flag=True, help="Widen decimals by half their last digit.")
    @click.option("--epsilon", type=ExactNumber(), help="Contaminate a precise network's tables.")
    @click.option("--upper", metavar="FILE.bif", help="The upper half of a pair of networks.")
    @functools.wraps(command)
    def wrapped(
        file: str,
        added: tuple[str, ...],
        rounded: bool,
        epsilon: Fraction | None,
        upper: str | None,
        **others: Any,
    ) -> int:
        return command(files=Files([file, *added], rounded, epsilon, upper), **others)

    return wrapped
