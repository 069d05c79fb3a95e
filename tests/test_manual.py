"""Every example in the README and the manual runs, and prints what the page says."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from setbayes.formats.kb.reader import read_items, read_knowledge
from setbayes.formats.kb.tokens import Source

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_console(block, cli):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
        program, *arguments = shlex.split(command, comments=True)
        if program == "cat":
            printed = Path(arguments[0]).read_text("utf-8-sig")
        else:
            assert program == "setbayes", command
            run = cli(*arguments)
            printed = run.out + run.err * (run.status == 2)
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{command}\n{printed}"


def run_python(block, namespace, name):
    if ">>>" not in block:
        exec(block, namespace)
        return
    test = doctest.DocTestParser().get_doctest(block, namespace, name, None, 0)
    report = []
    doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
    assert not report, "".join(report)
    namespace.update(test.globs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "160")
    namespace = {}
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    for language, block in blocks:
        if language == "console":
            run_console(block, cli)
        elif language == "python":
            run_python(block, namespace, page.name)
        elif language == "kb":
            parameters = dict.fromkeys(re.findall(r"\$(\w+)", block), "0.5")
            assert read_knowledge(read_items(Source(block)), parameters=parameters).variables
        else:
            assert language in ("sh", "text", "csv", "json"), "say what kind of example this is"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
