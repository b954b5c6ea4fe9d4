import numpy as np
import pytest
from iso3166 import countries

from wikiweft.report.world_map import _outlines, draw_map


def test_every_country_has_an_outline_in_its_place():
    shapes, dots = _outlines()
    assert {country.alpha2 for country in countries} <= set(shapes)
    assert "MT" in dots
    # Western Sahara and Åland are drawn through transforms.
    for code, neighbour in [("EH", "MR"), ("AX", "EE"), ("HU", "AT")]:
        apart = shapes[code].vertices.mean(axis=0) - shapes[neighbour].vertices.mean(axis=0)
        assert np.linalg.norm(apart) < 60


@pytest.mark.parametrize(("codes", "zoomed"), [("FR MT FI", True), ("US JP", False)])
def test_the_view_fits_the_countries(codes, zoomed):
    figure = draw_map(dict(zip(codes.split(), [0.1, -0.2, 0.3], strict=False)), "Title", "D")
    assert (np.ptp(figure.axes[0].get_xlim()) < 500) == zoomed


def test_opposite_signs_get_opposite_colours():
    axes = draw_map({"FR": 1.0, "DE": -1.0, "IT": 90.0}, "Title", "D", hatched=("IT",)).axes[0]
    france, germany, italy = axes.collections[1:]
    assert france.get_facecolor()[0, :3].argmax() == 0
    assert germany.get_facecolor()[0, :3].argmax() == 2
    assert italy.get_hatch()
