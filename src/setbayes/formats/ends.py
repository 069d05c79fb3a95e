"""Where the numbers of a simple statement stand in its text."""

from typing import NamedTuple

from setbayes.formats.kb.formulas import interval_ends
from setbayes.formats.kb.syntax import Node


class Ends(NamedTuple):
    """A point value is both `low` and `high`. So is the centre of a value with a `radius`."""

    subject: Node
    low: Node | None
    high: Node | None
    radius: Node | None = None


def ends_of(node: Node) -> Ends | None:
    """For a statement that reads as one range. None unless its numbers are written as such."""
    if node.kind != "compare":
        return None
    sides, relations = list(node.operands), [sign.value for sign in node.operators]
    if relations == ["in"] and sides[1].kind in ("[", ".."):
        found = Ends(sides[0], *interval_ends(sides[1]))
    elif relations == ["="] and sides[1].kind == "+-":
        centre, radius = sides[1].operands
        found = Ends(sides[0], centre, centre, radius)
    elif {relation[0] for relation in relations} in ({"<"}, {">"}):
        rising = sides if relations[0][0] == "<" else sides[::-1]
        if len(rising) == 3:
            found = Ends(rising[1], rising[0], rising[2])
        elif len(rising) == 2:
            first, second = rising
            found = Ends(second, first, None) if _is_number(first) else Ends(first, None, second)
        else:
            return None
    elif relations == ["="]:
        subject, number = sides if _is_number(sides[1]) else sides[::-1]
        found = Ends(subject, number, number)
    else:
        return None
    return found if all(_is_number(end) for end in found[1:] if end) else None


def _is_number(node: Node) -> bool:
    if node.kind in ("sign", "sum", "product"):
        return all(map(_is_number, node.operands))
    return node.kind in ("NUMBER", "PARAMETER")
