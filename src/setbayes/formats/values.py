"""A table's cell as a value of a variable."""

from contextlib import suppress

from setbayes.errors import InputError
from setbayes.formats.tables import Row, folded
from setbayes.model.expressions import Variable
from setbayes.model.numbers import exact
from setbayes.model.wording import show_value

_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], 0),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], 1),
}
_SHOWN = 12


def position_of(variable: Variable, text: str) -> int | None:
    """Of the value that the text names, in any letter case if that leaves no doubt."""
    if variable.is_boolean:
        return _TRUTHS.get(folded(text))
    if text in variable.values:
        return variable.values.index(text)
    with suppress(ValueError):
        return variable.values.index(exact(text))
    alike = [at for at, value in enumerate(variable.values) if folded(str(value)) == folded(text)]
    return alike[0] if len(alike) == 1 else None


def position_in(row: Row, column: int, variable: Variable) -> int:
    text = row.text(column)
    position = position_of(variable, row.numeral(column) if variable.is_numeric else text)
    if position is None:
        raise _not_a_value(row, column, variable)
    return position


def _not_a_value(row: Row, column: int, variable: Variable) -> InputError:
    values = ", ".join(map(show_value, variable.values[:_SHOWN]))
    more = " .." * bool(variable.values[_SHOWN:])
    cause = f"'{row.text(column)}' is not a value of {variable.name}"
    return row.error(f"{cause}; write one of: {values}{more}", column)
