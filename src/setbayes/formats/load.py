"""Files of any format to one body of knowledge."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, cast

from setbayes.errors import InputError, Place
from setbayes.formats.files import PathLike, source_name
from setbayes.formats.kb.reader import read_knowledge
from setbayes.formats.kb.syntax import Item
from setbayes.formats.statements import is_table, items_in
from setbayes.model.expressions import Variable
from setbayes.model.graphs import acyclic_graph
from setbayes.model.knowledge import Graph, Knowledge, Statement
from setbayes.model.numbers import show_number

if TYPE_CHECKING:
    from setbayes.formats.tables import TableLike

NETWORKS = (".bif", ".uai", ".lcn")  # read whole; other files add statements to them


@dataclass(frozen=True)
class Files:
    """A file, the files added to it, and how to read them."""

    paths: Sequence[TableLike]
    rounded: bool = False
    epsilon: Fraction | None = None  # contaminates each table of a precise network
    upper: PathLike | None = None  # makes the first file the lower half of a pair


class Parsed(NamedTuple):
    """The networks' knowledge, and the other files' syntax, which may await parameters."""

    base: Knowledge
    items: list[Item]
    rounded: bool

    def knowledge(self, parameters: Mapping[str, str] | None = None) -> Knowledge:
        knowledge = _with_one_graph(read_knowledge(self.items, self.base, parameters))
        return knowledge.rounded() if self.rounded else knowledge


def load(files: Files, parameters: Mapping[str, str] | None = None) -> Knowledge:
    return parse_files(files).knowledge(parameters)


def parse_files(files: Files) -> Parsed:
    _check_options(files)
    base, items = Knowledge(), []
    for index, source in enumerate(files.paths):
        if format_of(source) in NETWORKS:
            path = cast(PathLike, source)
            base = _joined(
                base, _network(path, files.epsilon, None if index else files.upper), path
            )
        else:
            items += items_in(source)
    return Parsed(base, items, files.rounded)


def format_of(source: TableLike) -> str:
    """Of a file or a DataFrame. Any unknown extension is read as the language."""
    if is_table(source):
        return ".csv"
    extension = os.path.splitext(cast(PathLike, source))[1].lower()
    return extension if extension in NETWORKS else ".kb"


def _check_options(files: Files) -> None:
    if files.upper is not None and {format_of(files.paths[0]), format_of(files.upper)} != {".bif"}:
        raise InputError("--upper pairs two .bif files; give both as .bif, or leave it out")
    if files.epsilon is None:
        return
    if files.upper is not None:
        raise InputError("--epsilon is for a precise network, not a pair; leave one option out")
    if not 0 <= files.epsilon <= 1:
        given = show_number(files.epsilon)
        raise InputError(f"--epsilon lies between 0 and 1, unlike {given}; for 5% write 0.05")
    if not any(format_of(path) in (".bif", ".uai") for path in files.paths):
        raise InputError(
            "--epsilon contaminates a precise network in a .bif or .uai file; leave it out, "
            "and write intervals such as P(a | b) = 0.3 +- 0.05"
        )


def _network(path: PathLike, epsilon: Fraction | None, upper: PathLike | None) -> Knowledge:
    """Each reader is imported only for a file of its own."""
    if format_of(path) == ".lcn":
        from setbayes.formats.lcn import read_lcn

        return read_lcn(path)
    if format_of(path) == ".uai":
        from setbayes.formats.uai import read_uai

        return read_uai(path, epsilon)
    from setbayes.formats.bif import read_bif, read_bif_pair

    return read_bif(path, epsilon) if upper is None else read_bif_pair(path, upper)


def _joined(known: Knowledge, more: Knowledge, path: PathLike) -> Knowledge:
    variables = {variable.name: variable for variable in known.variables}
    for variable in more.variables:
        if variables.setdefault(variable.name, variable) != variable:
            raise InputError(
                f"{variable.name} has other values in an earlier file; make them agree",
                Place(source_name(path)),
            )
    statements = known.statements + more.statements
    return replace(more, variables=tuple(variables.values()), statements=statements)


def _with_one_graph(knowledge: Knowledge) -> Knowledge:
    """As all graph lines are one graph, those of an added file extend a network's."""
    graphs = {
        s: s.claim for s in knowledge.statements if isinstance(s.claim, Graph) and not s.expert
    }
    if len(graphs) < 2:
        return knowledge
    parents: dict[Variable, list[Variable]] = {}
    places: dict[tuple[Variable, Variable], Place] = {}
    for statement, graph in graphs.items():
        for node, above in graph.families:
            parents.setdefault(node, []).extend(above)
            places |= {(parent, node): statement.place for parent in above}
    whole = Statement(acyclic_graph(parents, places), tuple(x for s in graphs for x in s.lines))
    return knowledge.stating([whole, *(s for s in knowledge.statements if s not in graphs)])
