"""Bad input gets its place, its cause and a remedy."""

import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import setbayes as sb


@pytest.mark.parametrize(
    ("text", "line", "column", "words"),
    [
        ("", 1, 1, "empty"),
        ("# only a comment\n", 1, 1, "empty"),
        ("P(rain) = 30", 1, 11, "30%"),
        ("P(rain) >= -0.1", 1, 12, "between 0 and 1"),
        ("P(rain) = 130%", 1, 11, "between 0 and 1"),
        ("P(rain) = 0,3", 1, 12, "write 0.3"),
        ("P(rain) in [0,2, 0,4]", 1, 14, "write 0.2"),
        ("P(rain) in [0.4, 0.2]", 1, 12, "reversed"),
        ("0.4 <= P(rain) <= 0.2", 1, 1, "reversed"),
        ("P(rain) in (0.2, 0.4]", 1, 21, "<"),
        ("P(a | b | c) = 0.3", 1, 9, "'or'"),
        ("P((a | b) and c) = 0.3", 1, 6, "'or'"),
        ("P(a || b) = 0.3", 1, 6, "'or'"),
        ("P(a) = 0.1 | P(a) = 0.2", 1, 12, "'or'"),
        ("P(Rain) = 0.3\nP(wet | rain) = 0.9", 2, 9, "write 'Rain'"),
        ("P(fever) = 0.2\nP(fever | flu) = 0.9\nP(c | fevr) = 0.5", 3, 7, "write 'fever'"),
        ("var fever\nP(fevers) = 0.5", 2, 3, "write 'fever'"),
        ("P(ill | age >= 65) = 0.3", 1, 9, "var age"),
        ("P(weather = sunny) = 0.6", 1, 3, "var weather: sunny"),
        ('P(weather = "sunny") = 0.6', 1, 13, "var weather"),
        ("P(die in {1, 2}) = 0.6", 1, 14, "var die"),
        ("var ball: red, black\nP(ball = rde) = 0.3", 2, 10, "write red"),
        ("var ball: red, black\nP(ball in {red, blue}) = 0.3", 2, 17, "no value blue"),
        ("var die: 1..6\nP(die = 7) = 0.3", 2, 9, "no value 7"),
        ("var die: 1..6\nP(die) = 0.3", 2, 3, "die = 1"),
        ("var ball: red, black\nP(red) = 0.3", 2, 3, "ball = red"),
        ("var ball: red, black\nE(ball) = 0.3", 2, 3, "not a number"),
        ("var x: 1, 2, 1", 1, 14, "repeated"),
        ("var x: 6..1", 1, 8, "goes up"),
        ("var x: very high, low", 1, 13, "quote"),
        ("var x: 1..2\nvar x: 1..3", 2, 5, "already declared"),
        ("P(a) = 0.3\nask P(b)", 2, 7, "var b"),
        ("P(even) = 0.3\nlet even = a", 1, 3, "define it above"),
        ("P(a = 0.3\nP(b) = 0.2", 1, 2, "never closed"),
        ("P(a)) = 0.3", 1, 5, "closes nothing"),
        ("P(a) =", 1, 7, "stops after"),
        ("P(a)", 1, 1, "states nothing"),
        ("a implies b", 1, 1, "P(a implies b) = 1"),
        ("P(a) = 2 P(b)", 1, 10, "*"),
        ("P(a) = 1/0", 1, 10, "zero"),
        ("P(P(a) > 0.5) = 1", 1, 3, "inside a formula"),
        ("P(a) = 0.3 @wieght 2", 1, 12, "@weight"),
        ("P(a) = $p", 1, 8, "--each"),
        ("P(a) = 0.3 ?", 1, 12, "no meaning"),
        ("P(a\u200b) = 0.3", 1, 4, "U+200B"),
        ("a independent of b, a", 1, 18, "itself"),
        ("independent a, b, not a", 1, 19, "itself"),
        ("graph a -> b\ngraph b -> c -> a", 2, 12, "cycle"),
        ("mass(a) = 0.5\nmass(b) = 0.3", 2, 1, "mass(true) = 0.2"),
        ("P(a) in hull {(0.5, 0.6)}", 1, 15, "sums to 1.1"),
        ("expert x { P(a) = 0.1 }\nexpert x { P(a) = 0.2 }", 2, 8, "repeated"),
        ("P(cured | treat) = 0.8\nact treat: cured", 2, 5, "cured_if_treated"),
        ("var a\nact x: a\nact x: 1", 3, 5, "repeated"),
        ("var x: 1..1000000000000", 1, 8, "100000 values"),
        ("var x: 1..1e300", 1, 8, "100000 values"),
        ("P(a) = 1e-999999999", 1, 8, "exponent"),
        pytest.param("P(a) = 0." + "3" * 5000, 1, 8, "digits", id="digits"),
        pytest.param("P" + "(" * 100_000, 1, 1002, "nest", id="brackets"),
        pytest.param("P(" + "not " * 500 + "a) = 1", 1, 1599, "nest", id="operators"),
    ],
)
def test_error(text, line, column, words):
    with pytest.raises(sb.InputError) as caught:
        sb.parse(text)
    assert (caught.value.line, caught.value.column) == (line, column)
    assert words in caught.value.message
    assert "; " in caught.value.message


@pytest.mark.parametrize(
    "text",
    [
        "P(rain1 | rain2) = 0.5",
        "P(cat | hat) = 0.5",
        "var fevr; P(fever | fevr) = 0.5; P(fever) = 0.5",
        "var rain, Rain; P(rain | Rain) = 0.5",
        "P(a = b) = 0.5; P(a or b) = 0.9",
    ],
)
def test_names_that_are_no_slips(text):
    assert len(sb.parse(text).variables) == 2


def test_the_deepest_nesting_allowed_works():
    formula = "a"
    for _ in range(98):
        formula = f"({formula} implies b)"
    assert sb.bounds(sb.parse(f"P({formula}) = 0.3"), f"P({formula})", explain=True).upper == 0.3


WORDS = (
    "P( E( mass( ( ) ) [ ] { } a b x red 0 1 0.5 30% 1e300 , , | ; \n : = = != < >= in hull and or "
    "not implies + - * / .. +- var let act ask graph expert independent of given -> @fixed @weight "
    '$p "q" true'
)
SAMPLES = [
    "var x : red , b \n let q = x = red and a \n l : P( q | a ) in [ 0 , 0.5 ] @weight 1",
    "var x : 0 .. 1 ; E( x * a - 1 | a ) >= 0.5 * E( x | a ) \n ask P( a ) \n act u : x + a",
    "expert b { P( a ) = 0.5 +- 0 or P( a ) < 1 / 1 } \n mass( a ) = 1",
    "graph a -> b \n a independent of b given x \n P( a | b ) in hull { ( 0 , 1 ) }",
]


def test_damaged_text_gives_a_result_or_our_error():
    rng, words, parsed = random.Random(0), WORDS.split(" "), 0
    for _ in range(4000):
        tokens = rng.choice(SAMPLES).split(" ")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens))
            tokens[at : at + rng.randint(0, 1)] = rng.sample(words, rng.randint(0, 2))
        with contextlib.suppress(sb.SetbayesError):
            sb.check(sb.parse(" ".join(tokens)), time_limit=0.2)
            parsed += 1
    assert parsed > 100


@settings(max_examples=300)
@given(st.binary(max_size=40) | st.text(max_size=40).map(str.encode))
def test_any_bytes_give_a_result_or_our_error(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "fuzz.kb"
    path.write_bytes(b"P(a) = 0.5 " + data)
    try:
        assert sb.read(path).variables[0].name == "a"
    except sb.InputError as error:
        assert error.line >= 1


def test_a_name_in_full_width_letters_is_a_slip():
    with pytest.raises(sb.InputError, match="case from 'fever'"):
        sb.parse("P(fever) = 0.1; P(ｆｅｖｅｒ) = 0.2")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["var a0: 1..3", *(f"let a{n + 1} = a{n} * a{n}" for n in range(40))], "1000 factors"),
        (["let a0 = P(x)", *(f"let a{n + 1} = a{n} * a{n}" for n in range(40))], "1000 factors"),
        ([f"var x{n}: 1..100000" for n in range(500)], "values in all"),
    ],
)
def test_small_text_cannot_ask_for_vast_memory(lines, cause):
    with pytest.raises(sb.InputError, match=cause):
        sb.parse("\n".join(lines))
