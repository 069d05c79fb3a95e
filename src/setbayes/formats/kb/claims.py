"""Syntax to claims about the distribution."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from setbayes.formats.kb.formulas import Formulas, interval_ends, is_truth, refuse_decimal_comma
from setbayes.formats.kb.syntax import Node
from setbayes.model import expressions as ex
from setbayes.model.expressions import ZERO, Constant, Expr, Variable
from setbayes.model.knowledge import AllOf, AnyOf, Aspect, Claim, Independence, InHull, Range
from setbayes.model.numbers import show_number
from setbayes.model.wording import show, show_name

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}


class Claims(Formulas):
    def claim(self, node: Node) -> Claim:
        kind = node.kind
        if kind == "compare":
            return self._chain(node)
        if kind in ("and", "or") and node.states:
            claims = tuple(self.claim(part) for part in node.operands)
            return AllOf(claims) if kind == "and" else AnyOf(claims)
        if kind.startswith("independent"):
            return self._independence(node, ())
        if kind == "given" and node.operands[0].kind.startswith("independent"):
            if len(node.operands) > 2:
                raise node.operators[1].error(
                    "write 'given' once, and list the conditions after it"
                )
            return self._independence(node.operands[0], self._aspects(node.operands[1]))
        if kind == "given":
            raise node.operators[0].error(
                "'|' means 'given' and belongs inside P(..); write 'or' between alternatives"
            )
        refuse_decimal_comma(node)
        if kind == ",":
            raise node.operators[0].error("a comma does not join statements; write ';' or 'and'")
        if node.states:
            raise node.error(
                "this states nothing; compare it with a number, or put 'ask' before it"
            )
        raise node.error(
            f"a formula is not a statement; to make it certain write P({node.text}) = 1"
        )

    def _chain(self, node: Node) -> Claim:
        """Comparisons in a row, such as `0.1 <= P(a) < 0.3`."""
        sides, relations = node.operands, [sign.value for sign in node.operators]
        if relations == ["in"]:
            return self._within(*sides)
        if "in" in relations:
            raise node.error("'in' cannot be chained with a comparison; write two statements")
        if relations == ["="] and sides[1].kind == "+-":
            return self._around(sides[0], sides[1])
        meanings = [self.question(side) for side in sides]
        claims = [
            self._comparison_claim(sides[i : i + 2], meanings[i : i + 2], relation)
            for i, relation in enumerate(relations)
        ]
        if len(claims) == 2 and not isinstance(meanings[1], Constant):
            lower, upper = claims if relations[0][0] == "<" else claims[::-1]
            match lower, upper:
                case Range(high=None), Range(low=None) if lower.subject == upper.subject:
                    return _ordered(_joined(lower, upper), node)
        return claims[0] if len(claims) == 1 else AllOf(tuple(claims))

    def _comparison_claim(
        self, sides: Sequence[Node], meanings: Sequence[Expr], relation: str
    ) -> Claim:
        if isinstance(meanings[0], Constant):
            if isinstance(meanings[1], Constant):
                raise sides[0].error("this compares two numbers; one side needs a term like P(a)")
            return self._comparison_claim(sides[::-1], meanings[::-1], _MIRRORED[relation])
        subject, other = meanings
        if isinstance(other, Constant):
            end = other.value
            self._check_probability(subject, end, sides[1])
        else:
            subject, end = ex.difference(subject, other), ZERO
        half = self._rounding(sides[0]) + self._rounding(sides[1])
        below = Range(subject, None, end, False, relation in ("<", "!="), (ZERO, half))
        above = Range(subject, end, None, relation in (">", "!="), False, (half, ZERO))
        if relation == "!=":
            return AnyOf((below, above))
        return _joined(above, below) if relation == "=" else below if "<" in relation else above

    def _within(self, left: Node, right: Node) -> Claim:
        if right.kind == "hull":
            return self._hull(left, right)
        if right.kind == "{":
            subject = self.question(left)
            points = [([left, n], [subject, self.question(n)]) for n in right.operands[0].listed()]
            return AnyOf(tuple(self._comparison_claim(*point, "=") for point in points))
        if right.kind not in ("[", ".."):
            raise right.error("'in' takes a range in square brackets, like [0.2, 0.4]")
        subject, (first, second) = self._subject(left), interval_ends(right)
        low, high = self.constant(first), self.constant(second)
        self._check_probability(subject, low, first)
        self._check_probability(subject, high, second)
        rounding = self._rounding(first), self._rounding(second)
        return _ordered(Range(subject, low, high, rounding=rounding), right)

    def _around(self, left: Node, right: Node) -> Range:
        if len(right.operands) > 2:
            raise right.operators[1].error("give one tolerance, as in P(a) = 0.5 +- 0.05")
        subject = self._subject(left)
        centre, radius = map(self.constant, right.operands)
        self._check_probability(subject, centre, right.operands[0])
        if radius < 0:
            raise right.operands[1].error("a tolerance cannot be negative; leave out the sign")
        self._check_probability(subject, radius, right.operands[1])
        half = min(filter(None, map(self._rounding, right.operands)), default=ZERO)
        return Range(subject, centre - radius, centre + radius, rounding=(half, half))

    def _subject(self, node: Node) -> Expr:
        subject = self.question(node)
        if isinstance(subject, Constant):
            raise node.error("this is only a number; put a term like P(a) here")
        return subject

    def _rounding(self, node: Node) -> Fraction:
        """Half the last digit of the decimals that are added in, as opposed to multiplied."""
        if node.kind in ("sum", "sign"):
            return sum(map(self._rounding, node.operands), ZERO)
        return self.numeral(node)[1] if node.kind in ("NUMBER", "PARAMETER") else ZERO

    def _check_probability(self, subject: Expr, number: Fraction, written: Node) -> None:
        if 0 <= number.numerator <= number.denominator:
            return
        subject = ex.unnamed(subject)
        if not isinstance(subject, ex.Term) or not ex.is_formula(subject.quantity):
            return
        shown = written.text if written.text.endswith("%") else show_number(number)
        remedy = (
            f"for a percentage write {shown}%" if 1 < number <= 100 and "%" not in shown else ""
        )
        if (name := show(subject.quantity)) in self.names.undeclared:
            remedy = f"{remedy or 'correct it'}; if {name} is a number, declare its values with var"
        raise written.error(
            f"a probability lies between 0 and 1 (100%), and {shown} does not; "
            + (remedy or "correct the number")
        )

    def _hull(self, left: Node, right: Node) -> InHull:
        if left.kind != "P":
            raise left.error("corners belong to a distribution; write P(variable) in hull {..}")
        subject, given = self.split(left)
        variables = tuple(self.variable(name) for name in subject.listed())
        if len(set(variables)) < len(variables):
            raise subject.error("a variable is listed twice; list each once")
        size = math.prod(len(variable.values) for variable in variables)
        inside = right.operands[0]
        single = inside.kind == "," and all(part.kind != "," for part in inside.operands)
        corners = []
        for corner in [inside] if single else inside.listed():
            numbers = tuple(map(self.constant, corner.listed()))
            if len(numbers) != size:
                refuse_decimal_comma(corner)
                raise corner.error(
                    f"this corner has {len(numbers)} numbers; give one per value: {size}"
                )
            if min(numbers) < 0 or sum(numbers) != 1:
                raise corner.error(
                    f"this corner sums to {show_number(sum(numbers))}; "
                    "give probabilities of 0 or more that sum to 1 (a third is 1/3)"
                )
            corners.append(numbers)
        return InHull(variables, given, tuple(corners))

    def variable(self, node: Node) -> Variable:
        found = self._aspect(node)
        if not isinstance(found, Variable):
            raise node.error(f"'{node.text}' is not a variable; write a variable's name here")
        return found

    def _aspect(self, node: Node) -> Aspect:
        if node.is_name and not is_truth(node) and node.name not in self.names.definitions:
            return self.names.lookup(node.operators[0])
        return self.formula(node)

    def _aspects(self, node: Node) -> tuple[Aspect, ...]:
        return tuple(dict.fromkeys(map(self._aspect, node.listed())))

    def _independence(self, node: Node, given: tuple[Aspect, ...]) -> Independence:
        sides = node.operands if node.kind == "independent of" else node.operands[0].listed()
        if len(sides) < 2 or (node.kind == "independent of" and len(sides) > 2):
            raise node.error("write 'a independent of b', or 'independent a, b, c' for several")
        groups = tuple(map(self._aspects, sides))
        seen: set[Aspect] = set()
        for side, group in zip(sides, groups, strict=True):
            for aspect in map(_essence, group):
                name = show_name(aspect.name) if isinstance(aspect, Variable) else show(aspect)
                if aspect in seen:
                    raise side.error(f"{name} cannot be independent of itself; list it once")
                if aspect in given:
                    raise side.error(f"{name} is also given; remove it from one of the two")
            seen.update(map(_essence, group))
        return Independence(groups, given)


def _essence(aspect: Aspect) -> Aspect:
    """An event is independent of just what its negation is, and `a` is the variable a."""
    while isinstance(aspect, ex.Not | ex.Named):
        aspect = aspect.operands[0]
    return aspect.variable if isinstance(aspect, ex.Is) and aspect.variable.is_boolean else aspect


def _joined(lower: Range, upper: Range) -> Range:
    rounding = lower.rounding[0], upper.rounding[1]
    return replace(lower, high=upper.high, high_strict=upper.high_strict, rounding=rounding)


def _ordered(claim: Range, written: Node) -> Range:
    if claim.low is not None and claim.high is not None and claim.low > claim.high:
        low, high = show_number(claim.low), show_number(claim.high)
        raise written.error(f"this range is reversed, as {low} is above {high}; swap its ends")
    return claim
