"""Linear statements as rows: gambles whose expectation must be at least, or exactly, zero."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from setbayes.compile.faces import ranges_of
from setbayes.compile.factors import Factor, Gamble, gathered
from setbayes.compile.space import Space
from setbayes.model.expressions import Term
from setbayes.model.knowledge import Range, Statement
from setbayes.model.linearity import as_term


@dataclass(frozen=True, eq=False, slots=True)
class Row:
    """E(gamble) ≥ 0, > 0 or = 0, where gamble = sign · (quantity - price) on the condition.

    A row that an engine adds for its own purposes has only a gamble and a relation.
    """

    gamble: Gamble
    relation: str = ">="
    statement: Statement | None = None
    term: Term | None = None
    sign: int = 1
    price: Fraction = Fraction(0)
    condition: Gamble | None = None

    @property
    def vacuous(self) -> bool:
        """Whether every distribution satisfies the row on the face of it."""
        least = sum([min(factor.table.flat) for factor in self.gamble.factors])
        return self.relation == ">=" and least + self.gamble.constant >= 0

    @property
    def magnitude(self) -> int:
        return self.gamble.magnitude


def rows_of(statement: Statement, space: Space) -> list[Row]:
    return [row for claim in ranges_of(statement.claim) for row in _rows(claim, statement, space)]


def _rows(claim: Range, statement: Statement, space: Space) -> Iterator[Row]:
    term = as_term(claim.subject)
    if term is None:
        raise TypeError(f"{claim} is not linear")
    quantity, condition = space.ratio(*term.operands)
    ends = [(1, claim.low, claim.low_strict), (-1, claim.high, claim.high_strict)]
    point = claim.low == claim.high and not (claim.low_strict or claim.high_strict)
    for sign, price, strict in ends[:1] if point else ends:
        if price is not None:
            relation = "=" if point else ">" if strict else ">="
            gamble = excess(quantity, price, condition, sign)
            yield Row(gamble, relation, statement, term, sign, price, condition)


def excess(quantity: Gamble, price: Fraction, condition: Gamble | None, sign: int = 1) -> Gamble:
    """sign · (quantity - price · condition), for a quantity that is 0 off the condition."""
    times, charge = sign * price.denominator, sign * price.numerator * quantity.denominator
    factors = [Factor(factor.scope, factor.table * times) for factor in quantity.factors]
    constant = quantity.constant * times
    if condition:
        for factor in condition.factors:  # into a table that holds it, so the row stays local
            host = next(
                (f.scope for f in factors if set(f.scope) >= set(factor.scope)), factor.scope
            )
            factors = gathered([*factors, Factor(host, factor.over(host) * -charge)])
        constant -= condition.constant * charge
    else:
        constant -= charge
        if len(factors) == 1:
            # Make the entry nearest the price zero. The table is then sparse, and P(a) = 1 - 1e-12
            # becomes a statement about the rare event, which floating point can hold.
            shift = min(factors[0].table.flat, key=lambda entry: abs(entry + constant))
            factors = [Factor(factors[0].scope, factors[0].table - shift)]
            constant += shift
    return Gamble(tuple(factors), constant, quantity.denominator * price.denominator)
