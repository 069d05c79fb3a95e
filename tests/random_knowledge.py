"""Small random knowledge, with numbers on boundaries and rare events among them."""

from fractions import Fraction

NUMBERS = ["0", "1", "0.5", "0.25", "0.1", "0.9", "0.3", "0.7", "1/3", "2/3", "0.6", "0.05"]
RARE = ["1e-12", "3e-12", "1e-9", "0.999999999999", "0.500000000001", "1e-20"]


class Generator:
    """Writes text on `size` true/false variables, and a numeric one if `numeric`."""

    def __init__(self, rng, size=3, numeric=True, rare=0.15):
        self.rng, self.rare, self.numeric = rng, rare, numeric
        self.names = [f"x{index}" for index in range(size)]

    def declarations(self):
        return f"var {', '.join(self.names)}" + "; var n: 0, 1, 2.5" * self.numeric

    def formula(self, depth=2):
        rng = self.rng
        if not depth or rng.random() < 0.4:
            if self.numeric and rng.random() < 0.2:
                return rng.choice(["n = 0", "n >= 1", "n in {0, 2.5}", "n + x0 > 1"])
            return rng.choice(["", "not "]) + rng.choice(self.names)
        word = rng.choice(["and", "and", "or", "or", "xor", "implies", "iff"])
        return f"({self.formula(depth - 1)} {word} {self.formula(depth - 1)})"

    def number(self):
        return self.rng.choice(RARE if self.rng.random() < self.rare else NUMBERS)

    def condition(self):
        return f" | {self.formula(1)}" if self.rng.random() < 0.45 else ""

    def term(self):
        """A linear question."""
        given, kind = self.condition(), self.rng.random()
        if kind < 0.1 and self.numeric:
            return f"E(n - 2 * ({self.formula(1)}){given})"
        if kind < 0.2:
            return f"P({self.formula()}{given}) - 0.5 * P({self.formula()}{given})"
        return f"P({self.formula()}{given})"

    def statement(self):
        term, kind = self.term(), self.rng.random()
        if kind < 0.35:
            low, high = sorted([self.number(), self.number()], key=Fraction)
            return f"{term} in [{low}, {high}]"
        relation = self.rng.choice(["=", "=", "<=", "<=", ">=", ">=", "<", ">"])
        return f"{term} {relation} {self.number()}"

    def text(self, count):
        return "\n".join([self.declarations(), *(self.statement() for _ in range(count))])
