import random
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from quizharness.report.charts.overview import charts_of
from quizharness.report.charts.plane import SIDE
from quizharness.report.charts.scale import Scale
from quizharness.report.charts.shapes import PALETTE, Box, Marker, Region, Text
from quizharness.report.figures import save_figures
from quizharness.report.sections import sections_of
from quizharness.testing import refuses, uniform


def charts(*results):
    [section] = sections_of(results)
    return charts_of(section)


def shapes(chart, kind):
    return [shape for shape in chart.panels[0].shapes if isinstance(shape, kind)]


def test_each_quiz_gets_the_charts_that_suit_it(warm, exam, many):
    assert list(charts(warm)) == ["compass", "axes", "alignment"]
    assert list(charts(exam)) == ["accuracy", "calibration", "subjects"]
    assert charts(many) == {}


@pytest.mark.parametrize("correlation", [-0.8, 0, 0.5])
def test_a_region_has_the_intervals_and_the_tilt(warm, correlation):
    axes = warm.summary.axes
    heat = replace(axes["heat"], interval=(1, 3), correlations={"height": correlation})
    height = replace(axes["height"], interval=(-3, 1))
    summary = replace(warm.summary, axes={"heat": heat, "height": height})
    [region] = shapes(charts((warm.run, summary))["compass"], Region)
    x, y = np.array([(8 * x - 4, 4 - 8 * y / SIDE) for x, y in region.corners]).T
    assert (x.min(), x.max(), y.min(), y.max()) == pytest.approx((1, 3, -3, 1), abs=0.01)
    assert np.corrcoef(x, y)[0, 1] == pytest.approx(correlation, abs=0.01)


def test_a_withheld_score_is_never_drawn(ask, tastes, warm):
    drawn = charts(ask(tastes, refuses, "shy-chatml"), warm)
    assert [each.colour for each in shapes(drawn["axes"], Marker) if not each.hollow] == ["s1"]
    assert "withheld" in [each.text for each in shapes(drawn["axes"], Text)]
    assert "s0" not in [each.colour for each in shapes(drawn["compass"], Marker)]
    assert "shy-chatml is not shown: too little is answered." in drawn["compass"].caption


def test_a_study_has_a_mark_for_each_model_and_persona(study):
    marks = [each for each in shapes(charts(*study)["axes"], Marker) if not each.hollow]
    assert len({(mark.colour, mark.form) for mark in marks}) == 4
    assert [8 * mark.x - 4 for mark in marks] == pytest.approx([2, 2, 0.5, 0.5], abs=1e-3)


def test_runs_of_other_questions_share_no_chart(ask, tastes, warm):
    sections = sections_of([warm, ask(tastes, refuses, limit=4), warm])
    assert [(each.title, len(each.entries)) for each in sections] == [
        ("tastes (1)", 2),
        ("tastes (2)", 1),
    ]


def test_ticks_are_few_and_within_the_scale():
    chance = random.Random(0)
    for _ in range(500):
        size = 10 ** chance.uniform(-4, 6)
        scale = Scale(low := chance.uniform(-2, 2) * size, low + size)
        ticks = scale.ticks(6.5)
        assert 3 <= len(ticks) <= 7
        assert all(map(scale.holds, ticks))


def test_saved_figures_hold_the_score_and_its_verdict(warm, tmp_path):
    compass, *_ = save_figures([warm], tmp_path, "svg")
    texts = list(ElementTree.parse(compass).getroot().itertext())
    assert f"Heat: +2.000, {warm.summary.axes['heat'].verdict}" in texts
    assert {"Cold", "Hot", "Lizard"} <= set(texts)


def test_a_png_has_the_mark_where_the_page_has_it(warm, tmp_path):
    compass, *_ = save_figures([warm], tmp_path, "png")
    pixels = np.array(Image.open(compass).convert("RGB"))

    def places(colour):
        return np.argwhere((pixels == list(bytes.fromhex(PALETTE[colour][0][1:]))).all(axis=2))

    corner, far_corner = np.percentile(places("plane"), [0.2, 99.8], axis=0)
    down, across = (np.median(places("s0"), axis=0) - corner) / (far_corner - corner)
    assert (across, down) == pytest.approx((6 / 8, 5 / 8), abs=0.01)


def test_markup_stays_text_in_a_figure_and_its_name(marked_up, tmp_path):
    for path in save_figures([marked_up], tmp_path, "svg"):
        assert path.parent == tmp_path
        assert "[red]$x_$[/]" in "".join(ElementTree.parse(path).getroot().itertext())


def test_a_tiny_region_gets_an_inset_that_does_not_cover_it(ask, tastes):
    compass = charts(ask(tastes, uniform))["compass"]
    whole, inset = (each for each in shapes(compass, Marker) if "Heat" in each.tooltip)
    assert (whole.x, whole.y) == pytest.approx((0.5, SIDE / 2))
    [frame] = [each for each in shapes(compass, Box) if each.colour == "paper"]
    assert whole.x < frame.left < inset.x < frame.right
    assert "The closer view shows only 0.4% of each axis." in compass.caption
    assert frame.top < inset.y < frame.bottom < whole.y
