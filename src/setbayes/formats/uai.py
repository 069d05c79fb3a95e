"""UAI files: BAYES, and CREMA's V-CREDAL and H-CREDAL."""

import re
from fractions import Fraction

import numpy as np

from setbayes import limits
from setbayes.formats.files import PathLike
from setbayes.formats.networks import ENTRIES, Family, Row, Tables, Words, counted, distribution
from setbayes.model.expressions import ZERO, Expr, Variable, term, weighted_sum
from setbayes.model.knowledge import InHull, Knowledge, Range
from setbayes.solvers.simplex_corners import corners_within

_WORD = re.compile(r"(?:#|//)[^\r\n]*|([^\s#]+)")
_PLAY = Fraction(1, 10**9)  # of its largest coefficient: how far rounding may displace a face


def read_uai(path: PathLike, epsilon: Fraction | None = None) -> Knowledge:
    """The variables are x0, x1, .. with values 0, 1, .."""
    words = Words(path, _WORD)
    first = words.take("BAYES, V-CREDAL or H-CREDAL")
    kind = first.text.upper()
    if kind not in ("BAYES", "V-CREDAL", "H-CREDAL"):
        raise first.error(
            f"'{first.text[:40]}' is not a kind of network that can be read; "
            "start the file with BAYES, V-CREDAL or H-CREDAL"
        )
    if epsilon is not None and kind != "BAYES":
        raise first.error("--epsilon is for a precise network, and this is credal; leave it out")
    families = _families(words, _variables(words))
    tables = Tables(families)
    for family in families:
        if kind == "BAYES":
            _read_precise(words, family, tables, epsilon)
        else:
            (_read_corners if kind == "V-CREDAL" else _read_faces)(words, family, tables)
    if words.next:
        raise words.next.error("this follows the last table; remove it, or correct the counts")
    return tables.knowledge()


def _variables(words: Words) -> list[Variable]:
    variables, values = [], 0
    for number in range(words.count("the number of variables", 1, ENTRIES)[0]):
        size, word = words.count(f"the number of states of x{number}", 1, limits.VALUES)
        if (values := values + size) > ENTRIES:
            raise word.error(f"the variables have over {ENTRIES} states; group them coarser")
        variables.append(Variable(f"x{number}", tuple(range(size))))
    return variables


def _families(words: Words, variables: list[Variable]) -> list[Family]:
    """In order of variable number, which is that of the tables."""
    total, entries = len(variables), 0
    words.count("the number of tables", total, total)
    families: dict[Variable, Family] = {}
    for _ in variables:
        length, at = words.count("the length of a scope", 1, total)
        scope = [words.count("a variable's number", 0, total - 1)[0] for _ in range(length)]
        *parents, child = (variables[number] for number in scope)
        if len(set(scope)) < length:
            raise at.error("this scope repeats a variable; list the parents once, then the child")
        if child in families:
            raise at.error(f"{child.name} has a second scope here; put each scope's child last")
        families[child] = Family(child, tuple(parents), at)
        entries = counted(families[child], entries)
    return [families[variable] for variable in variables]


def _numbers(words: Words, count: int, family: Family) -> Row:
    wanted = f"a number of the table of {family.child.name}"
    return words.row([words.take(wanted) for _ in range(count)])


def _read_precise(words: Words, family: Family, tables: Tables, epsilon: Fraction | None) -> None:
    child, size = family.child, len(family.child.values)
    entries = family.rows * size
    words.count(f"the size of the table of {child.name} (tables go by variable)", entries, entries)
    for given in family.conditions():
        tables.add_precise(child, given, _numbers(words, size, family), epsilon)


def _block_conditions(family: Family) -> list[Expr]:
    """The condition of each block, in CREMA's order.

    With F taking a configuration's row-major rank to its column-major rank, the configuration
    of row-major rank r has block F[F[r]].
    """
    sizes = [len(parent.values) for parent in family.parents if parent.values[1:]]
    flip = np.arange(family.rows).reshape(sizes, order="F").ravel()
    conditions = list(family.conditions())
    return [conditions[rank] for rank in flip[flip].argsort()]


def _read_corners(words: Words, family: Family, tables: Tables) -> None:
    child, size = family.child, len(family.child.values)
    for given in _block_conditions(family):
        count, at = words.count(f"the size of a block of {child.name}", size, ENTRIES)
        if count % size:
            raise at.error(
                f"a block of {child.name} holds {size} numbers for each vertex, so it cannot "
                f"have {count}; count the numbers, not the vertices"
            )
        corners = (distribution(_numbers(words, size, family), child) for _ in range(count // size))
        tables.add(InHull((child,), given, tuple(corners)), at)


def _read_faces(words: Words, family: Family, tables: Tables) -> None:
    child, size = family.child, len(family.child.values)
    width = family.rows * size
    count, at = words.count(f"the number of coefficients of {child.name}", 0, limits.FILE_BYTES)
    if count % width:
        raise at.error(
            f"an inequality of {child.name} has {width} coefficients, so there cannot be "
            f"{count} in all; correct the count"
        )
    faces = [_in_block(_numbers(words, width, family), size) for _ in range(count // width)]
    words.count(f"the number of right-hand sides of {child.name}", len(faces), len(faces))
    blocks: dict[int, list[tuple[Row, Row]]] = {}
    for block, face in faces:
        blocks.setdefault(block, []).append((face, _numbers(words, 1, family)))
    conditions = _block_conditions(family)
    for block, inequalities in blocks.items():
        play = _play_needed(inequalities, child)
        for face, side in inequalities:
            quantity = weighted_sum((c, child.at(x)) for x, c in enumerate(face.numbers) if c)
            high = side.numbers[0] + play * max(map(abs, face.numbers))
            subject = term(quantity, conditions[block])
            tables.add(Range(subject, None, high, rounding=(ZERO, side.halves[0])), face.at)


def _in_block(row: Row, size: int) -> tuple[int, Row]:
    """The one block in which the inequality has coefficients, and those."""
    block, *others = {column // size for column, c in enumerate(row.numbers) if c} or {0}
    if others:
        raise row.at.error(
            "this inequality ties several rows of a table together, which the format cannot "
            "mean; state it in a .kb file, and add that by --with"
        )
    return block, row._replace(numbers=row.numbers[block * size : (block + 1) * size])


def _play_needed(inequalities: list[tuple[Row, Row]], child: Variable) -> Fraction:
    """Opposite faces that were rounded may miss each other; only then are they moved apart."""
    size = len(child.values)
    for play in ZERO, _PLAY:
        faces = [
            [side.numbers[0] + play * max(map(abs, face.numbers)) - c for c in face.numbers]
            for face, side in inequalities
        ]
        if corners_within(faces, size):
            return play
    raise inequalities[0][0].at.error(
        f"no distribution of {child.name} satisfies the inequalities of this block; "
        "each means coefficients · p <= right-hand side, so check their signs"
    )
