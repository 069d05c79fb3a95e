import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from random_knowledge import Generator
from scipy import sparse

import setbayes as sb
from benchmarks.knowledge import rules, text

KINDS = [
    "P(a) = 0.7; P(b | a) = 0.9",
    "P(a) = 0.7 or P(a) = 0.2; P(b | a) = 0.9",
    "expert x { P(a) = 0.7 }; expert y { P(a) = 0.2 }; P(b | a) = 0.9",
    "P(a) = 0.7; P(b) in [0.2, 0.3]; P(a or c) = 0.8; a independent of c",
    "graph a -> b; P(a) = 0.7; P(b | a) in [0.8, 0.9]",
]


def test_operators_mean_what_text_does():
    rain, wet = sb.events("rain wet")
    die, ball = sb.variable("die", range(1, 7)), sb.variable("in", ["red", "very dark"])
    kb = sb.knowledge(
        sb.P(rain).between(0.2, Fraction(2, 5)),
        [sb.P(wet, given=rain) >= np.float64(0.9), 1 - sb.P(~rain & wet) == 1],
        sb.E(die - (1 - die), given=die.isin([2, 4, 6])) == 8,
        sb.P((ball == "very dark") | rain) <= 2 * sb.P("rain"),
        "P(wet) <= 0.3",
    )
    assert sb.bounds(kb, sb.P(wet)).fractions == (Fraction(9, 50), Fraction(3, 10))
    assert sb.bounds(kb, "E(die | die in {2, 4, 6})").fractions == (Fraction(9, 2),) * 2
    assert sb.bounds(kb, sb.P(ball == "red")).lower == pytest.approx(1 / 3)


def test_a_chained_comparison_is_refused_and_not_halved():
    with pytest.raises(sb.InputError, match="between"):
        sb.knowledge(0.1 <= sb.P("a") <= 0.3)


def test_the_nth_statement_is_line_n():
    [a] = sb.events("a")
    checked = sb.check(sb.knowledge(sb.P(a) >= 0.1, sb.P(a) >= 0.6, sb.P(~a) >= 0.6))
    assert [culprit.line for culprit in checked.conflict] == [2, 3]


def test_arrays_follow_linprog():
    kb = sb.from_arrays(sparse.csr_array([[1, 0, 0]]), [0.3], [[0, 1, -2]], [0], (0.1, None))
    answer = sb.bounds(kb, [0, 0, 1])
    assert answer.fractions == (Fraction(7, 30), Fraction(3, 10))
    assert answer.witnesses[1].array() == pytest.approx([0.1, 0.6, 0.3])
    variables = {"a": [True, False], "n": [1, 2]}
    named = sb.from_arrays(A_eq=[[1, 1, 0, 0]], b_eq=[0.25], variables=variables)
    assert sb.bounds(named, "P(a)").upper == 0.25


@pytest.mark.parametrize(
    "arguments",
    [(), ([[1, 2]], [1, 2]), ([[1, np.nan]], [1]), ([[1, 2], [3]], [1, 2]), ([1, 2], [1])],
)
def test_bad_arrays(arguments):
    with pytest.raises(sb.InputError):
        sb.from_arrays(*arguments)


def test_evidence_conditions_members_and_witnesses():
    after = sb.given(sb.parse("P(a) in [0.1, 0.3]; P(b | a) = 0.8; P(b | not a) = 0.1"), "b")
    answer = sb.bounds(after, "P(a)")
    assert answer.fractions == (Fraction(8, 17), Fraction(24, 31))
    assert answer.witnesses[0].worlds() == [
        ({"a": True, "b": True}, Fraction(8, 17)),
        ({"a": False, "b": True}, Fraction(9, 17)),
    ]
    with pytest.raises(sb.UndefinedError):
        sb.given(after, "not b")


def test_no_question_is_answered_from_inconsistent_knowledge():
    kb = sb.parse("P(a) = 0.1; P(a and b) = 0.3")
    for question in (sb.bounds, "P(b)"), (sb.select, "maxent"), (sb.given, "a"):
        with pytest.raises(sb.InconsistentError) as caught:
            question[0](kb, question[1])
        assert len(pickle.loads(pickle.dumps(caught.value)).check.conflict) == 2


def test_users_text_stays_text_in_a_notebook():
    kb = sb.parse('var x: "<b>", "[red]y"; P(x = "<b>") = 0.2')
    answer = sb.bounds(kb, 'P(x = "<b>" or x = "[red]y")')
    assert "&lt;b&gt;" in answer._repr_html_() and "<b>" not in answer._repr_html_()
    assert "[red]y" in repr(answer)


@pytest.mark.parametrize("source", KINDS)
def test_sets_and_answers_can_be_pickled(source):
    kb = sb.parse(source)
    for credal in kb, sb.given(kb, "a"), sb.select(kb):
        answer = sb.bounds(credal, "P(b)")
        assert sb.bounds(pickle.loads(pickle.dumps(credal)), "P(b)") == answer
        assert pickle.loads(pickle.dumps(answer)) == answer


@pytest.mark.parametrize("source", [text(14, rules(14, 28, 2)).replace("x0", "b"), *KINDS])
def test_two_threads_share_one_set(source):
    names = [variable.name for variable in sb.parse(source).variables]
    questions = [f"P({name} or not b)" for name in names] * 3
    expected = [sb.bounds(sb.parse(source), question).upper for question in questions]
    shared = sb.parse(source)
    with ThreadPoolExecutor(2) as pool:
        found = pool.map(lambda question: sb.bounds(shared, question).upper, questions)
    assert list(found) == pytest.approx(expected, rel=1e-6)


def test_renaming_reordering_and_repeating_change_no_answer():
    def outcome(source, question):
        try:
            [answer] = sb.ask(sb.parse(source), question, select="maxent")
        except (sb.InconsistentError, sb.UndefinedError) as error:
            return type(error), -1
        guess = answer.selected["maxent"]
        return answer.fractions, -1 if isinstance(guess, str) else guess.lower

    for seed in range(80):
        rng = random.Random(seed)
        generator = Generator(rng)
        lines, question = generator.text(3).splitlines(), generator.term()
        changed = "\n".join(rng.sample([*lines, rng.choice(lines)], 5)).replace("x0", "zeta")
        ends, guess = outcome("\n".join(lines), question)
        again = outcome(changed, question.replace("x0", "zeta"))
        assert again == (ends, pytest.approx(guess, rel=1e-9, abs=1e-15))


def test_importing_changes_nothing_and_a_small_question_loads_nothing_heavy():
    program = """
import logging, os, signal, sys, threading
def state():
    return (dict(os.environ), sys.getrecursionlimit(), signal.getsignal(signal.SIGINT),
            logging.root.handlers[:], sys.stdout, threading.active_count())
before = state()
import setbayes as sb
sb.ask(sb.parse("P(a) = 0.7; P(b | a) = 0.9"), "P(b)", select="maxent")
assert not {"scipy", "numba", "pyscipopt", "matplotlib", "pandas"} & set(sys.modules)
from setbayes import *
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
