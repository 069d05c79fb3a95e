"""Compiled loops work where nothing can be cached, and say why they wait."""

import os
import subprocess
import sys

SCRIPT = """
from setbayes import clock
from setbayes.solvers.jit import jit

@jit
def double(number):
    return 2 * number

clock.listener.set(print)
print(double(21))
"""


def printed(folder, cache):
    (folder / "kernel.py").write_text(SCRIPT)
    settings = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(cache))
    line = [sys.executable, "kernel.py"]
    return subprocess.check_output(line, cwd=folder, env=os.environ | settings, text=True)


def test_without_a_writable_folder(tmp_path):
    (tmp_path / "__pycache__").touch()  # a file, so that not even root can write below it
    said, result = printed(tmp_path, tmp_path / "__pycache__" / "cache").splitlines()
    assert ("NUMBA_CACHE_DIR" in said, result) == (True, "42")


def test_with_one(tmp_path):
    assert "only the first run" in printed(tmp_path, tmp_path / "cache")
    assert list((tmp_path / "cache").rglob("*.nbi"))
