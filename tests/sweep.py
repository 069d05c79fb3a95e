"""The tests' comparisons with their oracles, on many more seeds.

python tests/sweep.py [--first SEED] [--scale TIMES] [KIND..]
"""

import argparse
import runpy
import sys
import traceback
from collections import Counter
from pathlib import Path

import pytest
from curved_oracle import RARE

from setbayes.errors import LimitError

# The file, the number of problems, and what is run there for each seed.
KINDS = {
    "linear": ("linear/test_against_oracle", 4000, lambda t, s: t["compare"](s)),
    "unions": ("unions/test_unions", 1500, lambda t, s: t["compare"](s)),
    "curved": ("curved/test_against_pool", 1200, lambda t, s: t["compare"](s, seconds=3)),
    "curved-rare": ("curved/test_against_pool", 400, lambda t, s: t["compare"](s, RARE, 3)),
    "curved-maxent": ("curved/test_against_pool", 200, lambda t, s: t["compare_entropy"](s, 10)),
    "networks": ("networks/test_against_enumeration", 1500, lambda t, s: t["compare"](s)),
    "decisions": (
        "decisions/test_against_oracle",
        600,
        lambda t, s: t["test_criteria_and_their_grounds"](s, s % 3, 4),
    ),
    "audits": ("decisions/test_against_oracle", 400, lambda t, s: t["test_audits"](s, s % 3)),
    "centroid": (
        "selection/test_centroid",
        400,
        lambda t, s: t["test_small_sets_agree_with_a_triangulation"](s),
    ),
    "partition": (
        "selection/test_partition",
        300,
        lambda t, s: t["test_the_partition_agrees_with_the_pairwise_method"](
            s, pytest.MonkeyPatch()
        ),
    ),
    "repair": ("repair/test_against_least_squares", 300, lambda t, s: t["compare"](s, rare=0.1)),
    "batches": ("tables/test_batches", 100, lambda t, s: t["compare"](s)),
}


def sweep(kind, first, scale):
    name, count, compare = KINDS[kind]
    names, outcomes = runpy.run_path(str(Path(__file__).parent / f"{name}.py")), Counter()
    for seed in range(first, first + round(count * scale)):
        try:
            outcomes["agreed, but open" if compare(names, seed) == "open" else "agreed"] += 1
        except LimitError:
            outcomes["refused"] += 1
        except (Exception, pytest.fail.Exception):
            print(f"{kind}, seed {seed}: {traceback.format_exc(limit=-1)}", flush=True)
            outcomes["FAILED"] += 1
    print(f"{kind}: {dict(outcomes)}", flush=True)
    return outcomes["FAILED"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--first", type=int, default=10_000)
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_args()
    sys.exit(any([sweep(kind, options.first, options.scale) for kind in options.kinds]))  # noqa: C419
