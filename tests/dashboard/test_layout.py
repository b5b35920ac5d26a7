from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from ssisdb.dashboard.layout import BOX_WIDTH, draw

NODES = list("abcdefgh")


@given(st.lists(st.sampled_from(list(combinations(NODES, 2))), max_size=14))
def test_paths_lead_down_and_nothing_overlaps(edges):
    drawing = draw(NODES, edges)

    assert all(drawing.centres[source][1] < drawing.centres[target][1] for source, target in edges)
    places = [*drawing.centres.values(), *drawing.labels]
    assert all(y != other_y or abs(x - other_x) >= BOX_WIDTH for (x, y), (other_x, other_y) in combinations(places, 2))
    assert all(BOX_WIDTH / 2 <= x <= drawing.width - BOX_WIDTH / 2 and 0 < y < drawing.height for x, y in places)
