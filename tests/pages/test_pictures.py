import numpy as np
import pytest

import rulegen
from rulegen.pages.axis import Axis, ClockAxis, DateAxis
from rulegen.pages.editable_literals import quantities_of
from rulegen.pages.plots import Distribution, plot_of
from rulegen.pages.report.chain import chain_of
from rulegen.pages.report.flow import MAX_BANDS, TRUNK, flow_of


@pytest.mark.parametrize(
    "numbers", [[], [0], [7, 7], [0.1, 0.7], [-3e-9, 2e-9], [1e15, 1e15 + 1], [5e-324], [-1e308, 1e308]]
)
def test_an_axis_has_room_and_ticks(numbers):
    axis = Axis.around(numbers)
    assert axis.low < axis.high
    assert 2 <= len(axis.ticks) <= 8
    assert all(axis.low <= number <= axis.high for number in numbers if abs(number) < 1e300)


def test_ticks_are_round():
    assert [text for _, text in Axis.around([0.1, 0.4]).ticks][::2] == ["0.1", "0.2", "0.3", "0.4"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("axis", "texts"),
    [
        (DateAxis(0, 1500), ["1970", "1971", "1972", "1973", "1974"]),
        (DateAxis(10, 100), ["1970-02", "1970-03", "1970-04"]),
        (ClockAxis(0, 86_400), ["00:00", "06:00", "12:00", "18:00", "00:00"]),
        (ClockAxis(0, 1500 * 86_400), ["1970", "1971", "1972", "1973", "1974"]),
    ],
)
def test_dates_and_times_have_ticks_of_their_own(axis, texts):
    assert [text for _, text in axis.ticks] == texts


def test_a_long_list_flows_in_few_bands_that_lose_no_row():
    rules = "".join(f"if x = {at} then {at % 3} " for at in range(200))
    rows = [1000 if at == 50 else at % 5 for at in range(200)] + [7]
    flow = flow_of(rulegen.parse(f"input x: number decide y {rules} else 0").program.decision(), rows)
    assert len(flow.bands) <= MAX_BANDS + 2
    assert sum(band.rows for band in flow.bands) == sum(answer.rows for answer in flow.answers) == sum(rows)
    large = next(band for band in flow.bands if band.names == ("51",))
    assert large.width == pytest.approx(TRUNK * 1000 / sum(rows))
    assert flow.bands[-1].names == ("else",)


def test_a_line_that_skips_a_layer_has_a_passage_through_it(policy):
    layers = chain_of(policy.program)
    names = [{box.statement and box.statement.name for box in layer.boxes} for layer in layers]
    assert names == [{"burden"}, {"risk", None}, {"loan"}]
    assert [len(layer.links) for layer in layers] == [0, 2, 2]


def test_an_extreme_value_stays_off_the_plot(policy):
    values = np.array([*range(20_000, 70_000, 100), 987_654_321, np.inf, np.nan])
    plot = plot_of(quantities_of(policy.program)["income"], Distribution(values))
    assert (plot.axis.low, plot.axis.high, plot.beyond, plot.blank) == (20_000, 80_000, 2, 1)
    low = dict(plot.shapes[0].upper)
    assert (low[plot.axis.share(25_000)], low[plot.axis.share(40_000)]) == (1, 0)
