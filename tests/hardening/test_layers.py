"""Imports point one way, in the order that the architecture page gives."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_no_module_imports_a_later_layer():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    layers = re.findall(r"^\| `(\w+)(?:\.py|/)` \|", page, re.MULTILINE)
    package = ROOT / "src" / "setbayes"
    for path in package.rglob("*.py"):
        own = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))) if own[0] != "_" else ():
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("setbayes"):
                used = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert all(n[0] == "_" or layers.index(n) <= layers.index(own) for n in used), path
