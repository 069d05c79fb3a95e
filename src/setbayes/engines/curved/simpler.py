"""Stronger claims with smaller programs, in which members of a large one are quickly found."""

import random
from collections.abc import Iterator

from setbayes.engines.curved.claims import Claims
from setbayes.engines.curved.peeling import Cut, scope_of, union
from setbayes.engines.linear.system import LinearSystem
from setbayes.model.expressions import ONE, Term, term
from setbayes.model.knowledge import Range, Statement

_ATTEMPTS = 12
_VALUES = 4  # of a variable that are tried


def simpler_claims(claims: Claims, linear: LinearSystem, asked: Term) -> Iterator[Claims]:
    """First with all variables independent. Then with as many of them constant as can be without
    lowering the linear limit, for a constant takes no part in any independence."""
    everything = union(cut.scope for cut in claims.cuts)
    yield claims._replace(cuts=[Cut(1 << v, everything ^ 1 << v, 0) for v in scope_of(everything)])
    best, rng = linear.maximise(asked), random.Random(0)
    for _ in range(_ATTEMPTS if best else 0):
        pinned, rest = linear, everything
        for number in rng.sample(scope_of(everything), everything.bit_count()):
            variable = linear.space.variables[number]
            for position in rng.sample(range(len(variable.values)), len(variable.values))[:_VALUES]:
                pin = Statement(Range(term(variable.at(position)), ONE, ONE))
                trial = pinned.with_statements([*pinned.statements, pin])
                if best and (found := trial.maximise(asked)) and found.limit >= best.limit:
                    pinned, rest = trial, rest ^ 1 << number
                    break
        cuts = (Cut(*(side & rest for side in cut)) for cut in claims.cuts)
        kept = [cut for cut in cuts if cut.one and cut.other]
        yield claims._replace(linear=list(pinned.statements), cuts=kept)
