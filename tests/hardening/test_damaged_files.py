"""Any bytes, in any kind of file, give a result or one of our own errors."""

import random
import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
BAYES = b"BAYES\n2\n2 2\n2\n1 0\n2 0 1\n2 0.3 0.7\n4 0.9 0.1 0.2 0.8\n"
CORNERS = b"V-CREDAL\n2\n2 2\n2\n1 0\n2 0 1\n4 0.3 0.7 0.5 0.5\n2 0.9 0.1\n4 0.2 0.8 0 1\n"
FACES = b"H-CREDAL\n1\n2\n1\n1 0\n4 1 0 -1 0\n2 0.5 -0.3\n"

# A sample, and the command line that reads it in place of the {}.
READERS = {
    "bif": ("sprinkler.bif", "check {} --epsilon 0.1"),
    "pair": ("sprinkler.bif", "check @sprinkler.bif --upper {}"),
    "bayes": (BAYES, "check {}"),
    "corners": (CORNERS, "check {}"),
    "faces": (FACES, "check {}"),
    "lcn": ("burglary.lcn", "convert {}"),
    "statements": ("clinic-rules.csv", "convert {}"),
    "prior": ("sample-counts.csv", "ask @margins.kb P(sex=male) --prior {}"),
    "payoffs": ("harvest-payoffs.csv", "decide @harvest.kb --payoffs {}"),
    "rows": ("forecasts.csv", "check @forecast.kb --csv --each {}"),
    "template": ("forecast.kb", "check {} --each @forecasts.csv"),
    "odds": ("coin-odds.kb", "audit @loaded-die.kb --odds {}"),
}
ODD = [
    *b"( ) { } [ ] ; , | \" ' # // /* - % / . = <= $p P( 0 1 2 -1 1e400 1e-400 1/0 nan inf".split(),
    *[b"\n", b"\r", b"\t", b" ", b"\0", b"\xff", b"\xef\xbb\xbf", b"9" * 400, "²٣é".encode()],
]


def damaged(rng, data):
    tokens = re.findall(rb"[\w.]+|.", data, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens) + 1)
        new = rng.choices(rng.choice([ODD, tokens or ODD, [rng.randbytes(2)]]), k=rng.randint(0, 2))
        tokens[at : at + rng.choice([0, 1, 1, 1, 5, 1000])] = new
    return b"".join(tokens)


def statuses(reader, seeds, cli, write):
    sample, line = READERS[reader]
    data = sample if isinstance(sample, bytes) else (EXAMPLES / sample).read_bytes()
    name = "damaged" + (".uai" if isinstance(sample, bytes) else Path(sample).suffix)
    arguments = [word.replace("@", f"{EXAMPLES}/") for word in line.format(name).split()]
    for seed in seeds:
        write(damaged(random.Random(seed), data), name)
        run = cli(*arguments, "--time-limit", 5)
        assert run.status < 2 or run.err.startswith("error: "), seed
        assert "failed with" not in run.out, seed
        yield run.status


@pytest.mark.parametrize("reader", READERS)
def test_damaged_files(reader, cli, write):
    assert 2 in set(statuses(reader, range(120), cli, write))
