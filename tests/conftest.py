import json
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from setbayes.cli.main import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in the test's own working folder, and return its name."""
    monkeypatch.chdir(tmp_path)

    def write_file(content, name="knowledge.kb"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write_file


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""

    def run_command(*arguments):
        status = run(list(map(str, arguments)))
        return Run(status, *capsys.readouterr())

    return run_command
