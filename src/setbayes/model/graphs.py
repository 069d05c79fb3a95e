"""Building a graph claim from its arcs."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from setbayes.errors import NOWHERE, InputError, Place
from setbayes.model.expressions import Variable
from setbayes.model.knowledge import Graph


def acyclic_graph(
    parents: Mapping[Variable, Iterable[Variable]],
    places: Mapping[tuple[Variable, Variable], Place],
) -> Graph:
    """The graph with these parents. `places` says where each (parent, child) arc was written."""
    families = {node: tuple(dict.fromkeys(above)) for node, above in parents.items()}
    try:
        order = list(TopologicalSorter(families).static_order())
    except CycleError as error:
        cycle = error.args[1]
        arcs = [places.get(arc, NOWHERE) for arc in pairwise(cycle)]
        raise InputError(
            f"the graph has a cycle, {' -> '.join(node.name for node in cycle)}; "
            "remove or reverse one of these arcs",
            max(arcs, key=lambda place: (place.line or 0, place.column or 0)),
        ) from None
    return Graph(tuple((node, families.get(node, ())) for node in order))
