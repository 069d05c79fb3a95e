import json
import signal
import subprocess
import sys

import pytest

from benchmarks.knowledge import rules, text

SETBAYES = [sys.executable, "-m", "setbayes"]
RULES = "P(a) in [0.1, 0.3]\nP(b | a) in [0.7, 0.9]\nP(b | not a) in [0.05, 0.2]\nP(c) = 0.5"


def test_ask(cli, write):
    run = cli("ask", write(RULES + "\nask P(a | b)"), "--select", "maxent", "--json")
    [answer] = run.json["answers"]
    assert run.status == 0
    assert answer["question"] == "P(a | b)"
    assert (answer["status"], answer["fractions"]) == ("exact", ["7/25", "54/61"])
    assert answer["reached"] == [answer["lower"], answer["upper"]] == [7 / 25, 54 / 61]
    assert answer["selected"]["maxent"]["lower"] == pytest.approx(0.6)


def test_evidence_and_added_files(cli, write):
    more = write("P(a) >= 0.3", "more.kb")
    run = cli("ask", write(RULES), "P(a)", "--given", "b", "--with", more, "--json")
    assert run.json["answers"][0]["fractions"] == ["3/5", "54/61"]


def test_explain_names_the_forcing_lines_and_a_member(cli, write):
    run = cli("ask", write(RULES), "P(a and b)", "--explain", "--json")
    upper = run.json["answers"][0]["explanation"]["upper"]
    assert [line["line"] for line in upper["lines"]] == [1, 2]
    both = [
        row["probability"] for row in upper["member"] if row["world"]["a"] and row["world"]["b"]
    ]
    assert sum(both) == pytest.approx(0.27)
    assert "linear program" in upper["method"]


def test_every_command_prints_the_conflict_of_inconsistent_knowledge(cli, write):
    file = write("P(c) = 0.45\nP(d) = 0.5\nP(not c) = 0.56\nact x: c")
    checked = cli("check", file, "--json")
    assert [(c["line"], c["could_be"]) for c in checked.json["conflict"]] == [
        (1, [0.44, 0.44]),
        (3, [0.55, 0.55]),
    ]
    assert checked.json["book"]["gain"] == pytest.approx({"lower": 0.01, "upper": 0.01})
    assert checked.status == 1
    assert "--rounded" in cli("check", file).out
    for command in ["ask", file, "P(c)"], ["decide", file], ["describe", file]:
        assert cli(*command, "--json") == checked
        assert cli(*command) == cli("check", file)
    assert cli("check", file, "--rounded").status == 0


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        (RULES, ["missing.kb", "P(a)"], "cannot read"),
        (RULES, [".", "P(a)"], "cannot read"),
        (b"", ["FILE", "P(a)"], "empty"),
        ("P(größe) = 0.5".encode("cp1252"), ["FILE", "P(a)"], "UTF-8"),
        (RULES.encode("utf-16"), ["FILE", "P(a)"], "UTF-8"),
        (RULES, ["FILE"], "nothing is asked"),
        (RULES, ["FILE", "a"], "write P(a)"),
        (RULES, ["FILE", "P(a | b and not b)"], "undefined"),
        (RULES, ["FILE", "P(a)", "--given", "zebra"], "zebra"),
        (RULES, ["FILE", "P(a)", "--select", "maxnet"], "maxent"),
        (RULES, ["FILE", "P(a)", "--time-limit", "soon"], "--time-limit"),
        (RULES, ["FILE", "P(a)", "--time-limit", "nan"], "time limit"),
        (RULES, ["FILE", "P(a)", "--explian"], "--explain"),
    ],
)
def test_bad_input(cli, write, content, arguments, words):
    file = write(content)
    run = cli("ask", *(file if word == "FILE" else word for word in arguments), "--json")
    assert run.status == 2
    assert words in run.json["error"]["message"]
    assert words in run.err


def test_a_terminal_is_never_sent_control_characters(cli, write):
    file = write('var x: "\x1b[2J", y\nP(x = "\x1b[2J") = 0.2\nP(x = y) = 0.2')
    for run in cli("check", file), cli("ask", file, 'P(x = "\x1b[1J")'):
        assert "\x1b" not in run.out + run.err
        assert "\\x1b[2J" in run.out + run.err


def test_the_time_limit_leaves_safe_answers(cli, write):
    file = write(text(300, rules(300, 600, 1)))
    run = cli("ask", file, "P(x1)", "--time-limit", "1", "--json")
    [answer] = run.json["answers"]
    assert (run.status, answer["status"]) == (3, "open")
    assert (answer["lower"], answer["upper"], run.json["consistent"]) == (0, 1, None)
    run = cli("check", file, "--time-limit", "1", "--json")
    assert (run.status, run.json["consistent"]) == (3, None)


def test_a_refused_rule_leaves_the_bounds(cli, write):
    run = cli("ask", write(text(60, rules(60, 120, 1))), "P(x1)", "--select", "maxent", "--json")
    assert (run.status, run.json["answers"][0]["status"]) == (3, "exact")
    assert "width" in run.json["error"]["message"]


def test_standard_input_in_a_real_process():
    line = [*SETBAYES, "ask", "-", "P(b)", "--json"]
    done = subprocess.run(line, input=RULES.encode(), capture_output=True, check=True)
    assert json.loads(done.stdout)["answers"][0]["upper"] == 0.41
    assert done.stderr == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_long_work_shows_progress_and_stops_cleanly_on_ctrl_c(write):
    line = [*SETBAYES, "ask", write(text(500, rules(500, 1000, 1))), "P(x1)"]
    with subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert " s: " in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=30)
    assert (process.returncode, out, err.strip()) == (130, "", "Interrupted.")
