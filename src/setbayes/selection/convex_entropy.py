"""Maximum entropy, or least cross-entropy, on a polytope."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from setbayes.compile.factors import Factor
from setbayes.compile.space import Space
from setbayes.engines.distributions import Distribution
from setbayes.engines.linear.entropy import Centre, greatest_entropy
from setbayes.engines.linear.program import statements_of
from setbayes.model.wording import cite
from setbayes.sets.polytope import Polytope

# The logs of a prior's weights as factors of a space, with NEVER for its zeros.
Prior = Callable[[Space], Sequence[Factor]]


class Summit(NamedTuple):
    """The supremum of the entropy, and the members of the set's closure that have it.

    Where the set itself does not reach it, `lacking` says why.
    """

    entropy: float
    members: Sequence[Distribution]
    lacking: str | None = None


EXCLUDED = Summit(-math.inf, [], "the prior's zeros exclude every member")


def polytope_summit(polytope: Polytope, prior: Prior | None) -> Summit:
    space = polytope.system.space
    centre = greatest_entropy(space, polytope.system.rows, prior(space) if prior else ())
    if not isinstance(centre, Centre):
        return EXCLUDED
    lacking = None
    if centre.touched:
        lacking = (
            "no member has the greatest entropy: it is only approached, on the edge that "
            f"{cite(statements_of(centre.touched))} leaves out; write <= or >= to include the edge"
        )
    return Summit(centre.entropy, [centre.member], lacking)
