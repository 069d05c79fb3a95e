"""Which questions and claims are linear, and their form as a single term."""

from setbayes.model.expressions import (
    TRUE,
    And,
    Constant,
    Expr,
    Named,
    Sum,
    Term,
    fold,
    is_term,
    term,
    terms_of,
    unnamed,
    weighted_sum,
)
from setbayes.model.knowledge import AllOf, BeliefFunction, Claim, InHull, Range


def conjuncts(formula: Expr) -> frozenset[Expr]:
    """The parts of a conjunction, so that `a and b` and `b and a` are seen to be one condition."""
    formula = unnamed(formula)
    if isinstance(formula, And):
        return frozenset().union(*map(conjuncts, formula.operands))
    return frozenset([formula])


def as_term(question: Expr) -> Term | None:
    """A weighted sum of terms that share one condition, as one term; None for anything else."""
    if isinstance(question, Term):
        return question
    conditions = {conjuncts(part.given): part.given for part in terms_of(question)}
    if len(conditions) > 1:
        return None

    def visit(node: Expr, parts: list[Expr | None]) -> Expr | None:
        if isinstance(node, Term):
            return node.quantity
        if isinstance(node, Constant):
            return node
        linear = [part for part in parts if part is not None]
        if len(linear) < len(parts):
            return None
        if isinstance(node, Sum):
            return weighted_sum(zip(node.weights, linear, strict=True))
        return Named((linear[0],), node.name) if isinstance(node, Named) else None

    quantity = fold(question, visit, is_term)
    return None if quantity is None else term(quantity, next(iter(conditions.values()), TRUE))


def is_linear(claim: Claim) -> bool:
    """Whether the claim, multiplied out, is a system of linear inequalities."""
    if isinstance(claim, Range):
        return as_term(claim.subject) is not None
    if isinstance(claim, AllOf):
        return all(map(is_linear, claim.claims))
    return isinstance(claim, InHull | BeliefFunction)
