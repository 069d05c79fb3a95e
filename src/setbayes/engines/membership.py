"""Whether one distribution satisfies a claim: exactly if it is exact, else to a tolerance."""

from fractions import Fraction

from setbayes.engines.distributions import Distribution, size_of
from setbayes.model.expressions import terms_of
from setbayes.model.knowledge import AllOf, AnyOf, Claim, Range

TOLERANCE = 1e-9  # of the claim's own size


def satisfies(member: Distribution, claim: Claim, tolerance: float = TOLERANCE) -> bool:
    match claim:
        case AllOf(claims):
            return all(satisfies(member, part, tolerance) for part in claims)
        case AnyOf(claims):
            return any(satisfies(member, part, tolerance) for part in claims)
        case Range():
            return _within(member, claim, tolerance)
    raise TypeError(claim)


def _within(member: Distribution, claim: Range, tolerance: float) -> bool:
    value = member.value(claim.subject)
    if value is None:  # multiplied out, the claim reads 0 ≤ 0
        return not (claim.low_strict or claim.high_strict)
    play = 0.0
    if not isinstance(value, Fraction):
        play = tolerance * size_of(*map(member.value, terms_of(claim.subject)))
    for sign, end, strict in (1, claim.low, claim.low_strict), (-1, claim.high, claim.high_strict):
        if end is not None:
            room = sign * (value - end)
            if room <= 0 if strict else room < -play:
                return False
    return True
