"""ask --table"""

from collections.abc import Sequence
from typing import Any

from setbayes.api.arguments import as_evidence, as_questions
from setbayes.api.converting import write_table
from setbayes.api.selection import as_rules
from setbayes.questions.ask import ask
from setbayes.questions.ask import given as after
from setbayes.questions.check import require_members
from setbayes.results.answers import Answers
from setbayes.sets.base import CredalSet


def ask_with_table(
    credal: CredalSet,
    questions: Sequence[str],
    path: str,
    select: Sequence[str],
    given: str | None,
    explain: bool,
    **settings: Any,
) -> Answers:
    """The rule, by default maximum entropy, picks once for both. Nothing need be asked."""
    known = credal.knowledge
    asked = as_questions(questions, known) if questions or known.questions else []
    evidence = as_evidence(given, known)
    [(name, rule)] = as_rules(select or ["maxent"], credal, **settings).items()
    require_members(credal)
    picked = rule(credal)
    write_table(after(picked, evidence), path, time_limit=None)
    return ask(credal, asked, {name: lambda _: picked}, evidence, explain)
