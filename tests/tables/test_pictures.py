"""What each picture shows, and that users' text stays text in it."""

from pathlib import Path

import pandas as pd
import pytest

import setbayes as sb

TOSSES = "P(a) in [0.1, 0.5]; P(b) = P(a); a independent of b"


def legend(picture):
    return [text.get_text() for text in picture.figure.legends[0].get_texts()]


def test_bounds_are_bars_with_each_guess_marked():
    kb = sb.parse("P(a) in [0.2, 0.4]")
    picture = sb.plot(kb, "P(a)", select=["maxent", "centroid"])
    [bar] = picture.figure.axes[0].patches
    assert (bar.get_x(), bar.get_width()) == pytest.approx((0.2, 0.2))
    assert [line.get_xdata()[0] for line in picture.figure.axes[0].lines] == pytest.approx(
        [0.4, 0.3]
    )
    assert legend(picture) == ["maxent", "centroid"]
    assert picture._repr_png_().startswith(b"\x89PNG")


def test_the_hull_is_outlined_only_where_it_differs():
    questions = "P(a)", "P(a and b)"
    assert "its hull" in legend(sb.plot(sb.parse(TOSSES), *questions))
    assert "its hull" not in legend(sb.plot(sb.parse("P(a) in [0.1, 0.5]; P(b) = 0.3"), *questions))


def test_a_sweep_follows_the_column_that_varies():
    rows = pd.DataFrame({"p": [0.3, 0.1, 0.2]})
    picture = sb.plot(sb.ask_each(sb.parse_template("P(a) = $p; P(b | a) = 0.5"), rows, "P(b)"))
    lower = picture.figure.axes[0].lines[0]
    assert [*lower.get_xdata(), *lower.get_ydata()] == pytest.approx(
        [0.1, 0.2, 0.3, 0.05, 0.1, 0.15]
    )


@pytest.mark.parametrize("command", ["ask", "decide"])
def test_odd_names_are_drawn_as_they_are(cli, write, command):
    text = r"var `$\\bad{$`; act `$\\worse{$`: 1; ask P(`$\\bad{$`)"
    assert cli(command, write(text), "--plot", "out.svg").status == 0
    assert "</svg>" in Path("out.svg").read_text()
