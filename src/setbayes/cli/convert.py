"""setbayes convert"""

from contextlib import suppress

import click

from setbayes import clock
from setbayes.cli.options import file_options, session_options
from setbayes.cli.running import Session
from setbayes.errors import LimitError
from setbayes.formats.kb.writer import knowledge_text, write_knowledge
from setbayes.formats.load import Files, load
from setbayes.questions.check import require_members
from setbayes.results.conversion import Conversion
from setbayes.sets.choose import set_of


@click.command()
@file_options
@click.option("-o", "--output", metavar="OUT.kb", help="Write here, not to standard output.")
@session_options
def convert(files: Files, output: str | None, session: Session) -> int:
    """Write the knowledge of FILE, in any format, as .kb with the same answers."""

    def work() -> Conversion:
        knowledge, path = load(files), None if output == "-" else output
        text = write_knowledge(knowledge, path) if path else knowledge_text(knowledge)
        # The file is written first, since it is where a conflict is easiest to mend.
        with suppress(LimitError), clock.limit(clock.remaining() / 10):
            require_members(set_of(knowledge))
        return Conversion(knowledge, text, path)

    return session.answer(work)
