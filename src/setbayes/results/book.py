"""A book: bets at the user's own prices that win for the opponent."""

from dataclasses import dataclass

from setbayes.engines.outcomes import Bet
from setbayes.model.expressions import TRUE
from setbayes.model.wording import show
from setbayes.results.report import Json, Table, digits


@dataclass(frozen=True)
class Book:
    bets: tuple[Bet, ...]
    gain: tuple[float, float]  # the opponent's least and greatest

    def to_json(self) -> Json:
        bets = [
            {
                "event": show(bet.term.quantity),
                "given": None if bet.term.given == TRUE else show(bet.term.given),
                "price": float(bet.price),
                "stake": float(bet.stake),
                "line": bet.statement and bet.statement.place.line,
            }
            for bet in self.bets
        ]
        return {"bets": bets, "gain": {"lower": self.gain[0], "upper": self.gain[1]}}

    @property
    def is_conditional(self) -> bool:
        """Whether every bet can be called off."""
        return all(bet.term.given != TRUE for bet in self.bets)

    def table(self) -> Table:
        conditions = any(bet.term.given != TRUE for bet in self.bets)
        rows = [
            [
                "buys" if bet.stake > 0 else "sells",
                digits(abs(bet.stake)),
                show(bet.term.quantity),
                digits(bet.price),
                *["" if bet.term.given == TRUE else show(bet.term.given)] * conditions,
            ]
            for bet in self.bets
        ]
        return Table(["opponent", "stake", "on", "at price", *["void unless"] * conditions], rows)
