"""Knowledge in which `$column` stands for a row's number."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from setbayes.errors import InputError
from setbayes.formats.kb.reader import read_formula, read_question
from setbayes.formats.kb.syntax import Item, Node, parse_expression
from setbayes.formats.kb.tokens import Source, Token
from setbayes.formats.load import Parsed
from setbayes.model.expressions import TRUE, Expr
from setbayes.model.knowledge import Knowledge
from setbayes.sets.base import CredalSet
from setbayes.sets.choose import set_of
from setbayes.sets.polytope import Polytope

Numbers = Mapping[str, str]  # by the name after the $


def parameters_in(nodes: Iterable[Node | None]) -> Iterator[Token]:
    for node in filter(None, nodes):
        if node.kind == "PARAMETER":
            yield node.operators[0]
        yield from parameters_in(node.operands)


def nodes_of(items: Iterable[Item]) -> Iterator[Node]:
    for item in items:
        yield from item.nodes
        yield from nodes_of(item.block)


class Template:
    """Parsed once. `questions` are texts that take the place of the `ask` lines."""

    def __init__(
        self, parsed: Parsed, questions: Sequence[str] = (), given: str | None = None
    ) -> None:
        self.parsed = self._shortened = parsed
        self.questions = [Source(text, "the question") for text in questions]
        self.given = None if given is None else Source(given, "the evidence")
        nodes = [*nodes_of(parsed.items), *map(parse_expression, self.questions)]
        self.parameters = list(parameters_in(nodes))
        self.names = list(dict.fromkeys(token.value for token in self.parameters))

    def knowledge(self, numbers: Numbers, as_written: bool = False) -> Knowledge:
        """If `as_written`, not rounded."""
        parsed = self._shortened._replace(rounded=False) if as_written else self._shortened
        knowledge = parsed.knowledge(numbers)
        if knowledge.definitions and self._shortened is self.parsed:
            self._shortened = self._with_vocabulary(knowledge)
        asked = tuple(read_question(source, knowledge, numbers) for source in self.questions)
        return replace(knowledge, questions=asked) if asked else knowledge

    def _with_vocabulary(self, knowledge: Knowledge) -> Parsed:
        """A let equals only itself, so rows can share compiled work only if they share it."""
        base, items, rounded = self.parsed
        declaring = [item for item in items if item.kind in ("VAR", "LET")]
        if any(parameters_in(nodes_of(declaring))) or knowledge.experts:
            return self.parsed
        base = replace(base, variables=knowledge.variables, definitions=knowledge.definitions)
        return Parsed(base, [item for item in items if item.kind not in ("VAR", "LET")], rounded)

    def evidence(self, knowledge: Knowledge) -> Expr:
        return read_formula(self.given, knowledge) if self.given else TRUE

    def question_texts(self) -> list[str]:
        nodes = [item.nodes[0] for item in self.parsed.items if item.kind == "ASK"]
        return [node.text for node in [*map(parse_expression, self.questions)] or nodes]

    def sample(self) -> Knowledge | None:
        """The knowledge for some numbers, if simple ones will do.

        Raises an error that no number has a part in, since it would be every row's.
        """
        errors = []
        for number in "0.5", "1", "0", "1000":
            try:
                knowledge = self.knowledge(dict.fromkeys(self.names, number))
                self.evidence(knowledge)
                return knowledge
            except InputError as error:
                errors.append(error)
        alike = len(set(map(str, errors))) == 1
        if alike and not any(token.place == errors[0].place for token in self.parameters):
            raise errors[0]
        return None


def set_like(knowledge: Knowledge, earlier: CredalSet | None) -> CredalSet:
    """The set of the knowledge, with the compiled rows of the statements that are unchanged."""
    credal = set_of(knowledge)
    if not (isinstance(credal, Polytope) and isinstance(earlier, Polytope)):
        return credal
    before = earlier.knowledge
    if (before.variables, before.definitions) != (knowledge.variables, knowledge.definitions):
        return credal
    pairs = zip(before.statements, knowledge.statements, strict=True)
    statements = [old if old.claim == new.claim else new for old, new in pairs]
    return Polytope(knowledge.stating(statements), earlier.system.with_statements(statements))
