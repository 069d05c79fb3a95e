"""What follows from partial knowledge of a probability distribution.

>>> import setbayes as sb
>>> kb = sb.parse("P(a) = 0.7; P(b | a) = 0.9")
>>> sb.bounds(kb, "P(b)").lower
0.63
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from setbayes.api.arrays import *
    from setbayes.api.asking import *
    from setbayes.api.batching import *
    from setbayes.api.converting import *
    from setbayes.api.deciding import *
    from setbayes.api.describing import *
    from setbayes.api.embedding import *
    from setbayes.api.plotting import *
    from setbayes.api.reading import *
    from setbayes.api.repairing import *
    from setbayes.api.selection import *
    from setbayes.api.symbols import *

__version__ = "0.1.0"

# Each is imported when one of its names is first used, so that a small question starts quickly.
_MODULES = (
    "symbols",
    "reading",
    "selection",
    "asking",
    "arrays",
    "describing",
    "deciding",
    "repairing",
    "converting",
    "embedding",
    "batching",
    "plotting",
)


def __dir__() -> list[str]:
    return [name for module in _MODULES for name in import_module(f"setbayes.api.{module}").__all__]


def _public(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if not name.startswith("_") and not find_spec(f"setbayes.{name}"):
        for module in (import_module(f"setbayes.api.{module}") for module in _MODULES):
            if name in module.__all__:
                return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'setbayes' has no attribute '{name}'")


if not TYPE_CHECKING:  # a type checker should still catch a mistyped name
    __getattr__ = _public
