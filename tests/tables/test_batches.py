"""A batch gives what its rows give one by one, on any executor."""

import csv
import io
import json
import multiprocessing
import os
import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest
from random_knowledge import NUMBERS, RARE, Generator

import setbayes as sb

TEMPLATE = "P(a) = $p\nP(b) = $q\nP(b | a) = $r"


def random_rows(rng, count):
    return pd.DataFrame({name: rng.choices(NUMBERS * 3 + RARE, k=count) for name in "pqr"})


def alone(template, row, run):
    try:
        return run(sb.parse(re.sub(r"\$(\w)", lambda name: row[name[1]], template)))
    except sb.InconsistentError as error:
        return error.check
    except sb.SetbayesError as error:
        return error


def compare(seed):
    rng = random.Random(seed)
    generator = Generator(rng, rng.randint(2, 3), numeric=False)
    shapes = ["= $p", "in [$p, $q]", ">= $q", "= $r", "<= $r", "> $p"]
    lines = [f"{generator.term()} {shape}" for shape in rng.sample(shapes, 3)]
    template, question = "\n".join([generator.declarations(), *lines]), generator.term()
    rows, parsed = random_rows(rng, 30), sb.parse_template(template)
    batches = zip(sb.check_each(parsed, rows), sb.ask_each(parsed, rows, question), strict=True)
    for (_, row), (checked, asked) in zip(rows.iterrows(), batches, strict=True):
        single = alone(template, row, lambda kb: sb.ask(kb, question))
        assert asked.exit_status == single.exit_status
        if single.exit_status == 0:
            assert asked[0].fractions == single[0].fractions
            assert set(checked.impossible) == set(single.impossible)
        assert checked.exit_status == alone(template, row, sb.check).exit_status
        if checked.exit_status == 1:
            guilty = [template.splitlines()[culprit.line - 1] for culprit in checked.conflict]
            conflict = alone("\n".join([generator.declarations(), *guilty]), row, sb.check)
            assert [c.could_be for c in conflict.conflict] == [c.could_be for c in checked.conflict]


@pytest.mark.parametrize("seed", range(12))
def test_rows_agree_with_single_runs(seed):
    compare(seed)


def test_a_bad_row_loses_no_other_and_the_status_is_the_worst(cli, write):
    rows = write("p,q,r\n0.2,0.4,0.9\n0.2,oops,0.9\n0.5,0.3,0.8\n0.5,30,0.8\n", "rows.csv")
    run = cli("check", write(TEMPLATE), "--each", rows)
    first, bad, clash, large = map(json.loads, run.out.splitlines())
    assert (run.status, first["consistent"], clash["consistent"]) == (2, True, False)
    assert [(row["error"]["line"], row["error"]["column"]) for row in (bad, large)] == [
        (3, 2),
        (5, 2),
    ]


def test_repairs_come_as_csv_beside_the_rows_own_cells(cli, write):
    rows = write("name,p,q\n=cmd(),0.2,0.4\nbob,0.4,0.2\n", "rows.csv")
    run = cli("repair", write("P(a) = $p\nP(a and b) = $q"), "--each", rows, "--csv")
    found = [(row["name"], row["repaired p"]) for row in csv.DictReader(io.StringIO(run.out))]
    assert (run.status, found) == (0, [("'=cmd()", "0.3"), ("bob", "0.4")])


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_any_executor_keeps_the_order(kind):
    rows, template = random_rows(random.Random(0), 60), sb.parse_template(TEMPLATE)
    context = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(3) if kind == "threads" else ProcessPoolExecutor(2, context) as pool:
        spread = [
            *sb.ask_each(template, rows, "P(a | b)", select="maxent", executor=pool).records()
        ]
    assert spread == [*sb.ask_each(template, rows, "P(a | b)", select="maxent").records()]


def test_a_cluster_survives_the_death_of_a_worker(write):
    from distributed import Client, LocalCluster

    rows = random_rows(random.Random(1), 500)
    rows.to_csv(write("", "rows.csv"), index=False)
    template = write(TEMPLATE + "\nP(c) > 0")  # a strict line has each row solved by itself
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())
        line = ["check", template, "--each", "rows.csv", "--cluster", cluster.scheduler_address]
        with subprocess.Popen(
            [sys.executable, "-m", "setbayes", *line], stdout=-1, text=True
        ) as run:
            printed = [run.stdout.readline() for _ in range(20)]
            os.kill(victim, signal.SIGKILL)
            assert run.poll() is None
            printed += run.stdout
    expected = [bool(checked) for checked in sb.check_each(sb.parse_template(TEMPLATE), rows)]
    assert [json.loads(line)["consistent"] for line in printed] == expected
