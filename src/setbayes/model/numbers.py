"""Numbers as users give them, made exact: 0.1 is 1/10."""

import math
import numbers
import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from setbayes import limits
from setbayes.errors import NOWHERE, InputError, Place

_NUMERAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)(\.\d*)?(?:[eE]([+-]?\d+))?\s*(%?)")


@lru_cache(maxsize=4096)
def numeral(text: str, place: Place = NOWHERE) -> tuple[Fraction, Fraction]:
    """The value of a decimal or a percentage, and half its last digit (0 for a whole number)."""
    match = _NUMERAL.fullmatch(text) if len(text) <= limits.DIGITS else None
    if not match:
        if len(text) > limits.DIGITS:
            raise InputError(f"a number may have at most {limits.DIGITS} digits; round it", place)
        raise InputError(f"'{text}' is not a number; write it like 0.25, 25% or 1/4", place)
    sign, whole, decimals, exponent, percent = match.groups("")
    if abs(int(exponent or 0)) > limits.EXPONENT or len(whole) > limits.EXPONENT:
        raise InputError(
            f"a number's exponent must lie within ±{limits.EXPONENT}; rescale it, or write 0", place
        )
    digits = int(sign + whole + decimals[1:])
    power = int(exponent or 0) - len(decimals[1:]) - 2 * len(percent)
    if power >= 0:
        value = Fraction(digits * 10**power)
        return value, Fraction(10**power if decimals[1:] else 0, 2)
    return Fraction(digits, 10**-power), Fraction(1, 2 * 10**-power)


def exact(number: object, place: Place = NOWHERE) -> Fraction:
    """A Python number or its text as a fraction. A float counts as the decimal that it prints."""
    if isinstance(number, numbers.Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, str):
        above, slash, below = number.partition("/")
        divisor = numeral(below.strip(), place)[0] if slash else 1
        if not divisor:
            raise InputError(f"'{number}' divides by zero; correct the fraction", place)
        return numeral(above.strip(), place)[0] / divisor
    if isinstance(number, numbers.Real | Decimal) and math.isfinite(number):
        return Fraction(Decimal(str(number)))
    raise InputError(f"expected a finite number, not {number!r}", place)


def show_number(number: Fraction | int) -> str:
    """Text that reads back as exactly this number: a decimal where it has one, else a fraction."""
    above, below = number.numerator, number.denominator
    if below == 1:
        return str(Decimal(above))
    places = next((n for n in range(1, 41) if 10**n % below == 0), None)
    if places is None:
        return show_fraction(number)
    return str(Decimal(f"{above * 10**places // below}e-{places}")).lower()


def show_fraction(number: Fraction | int) -> str:
    """The fraction in full; Decimal prints whole numbers of any length."""
    above, below = Decimal(number.numerator), Decimal(number.denominator)
    return f"{above}" if below == 1 else f"{above}/{below}"
