import signal

import pytest

from neotag.studies.experiments import synthetic
from neotag.studies.experiments.catalog import reproduce


def tables(name, data=None):
    report = reproduce(name, data=data, quick=True)
    assert report.differences
    return report.tables()


@pytest.mark.long
def test_the_sdp_table(data):
    table = tables("sdp-table", data)["Objective"]
    assert table["graph"].tolist() == ["dolphins", "les miserables"]
    assert table["sdp"].tolist() == pytest.approx(table["published_sdp"].tolist(), abs=2e-5)
    assert table["lowrank"].tolist() == pytest.approx(table["sdp"].tolist(), abs=5e-5)


def test_the_sdp_at_scale_bounds_the_low_rank_value(monkeypatch):
    monkeypatch.setattr("neotag.studies.experiments.sdp_scale.QUICK_SIZES", (30,))
    found = tables("sdp-scale")
    (cover,) = found["Low-rank against its certificate"].itertuples()
    assert (cover.items, cover.model, cover.certificate) == (30, "tight", "whole")
    assert 0 <= cover.lowrank_gap < 0.05
    (row,) = found["Value, certified gap and time"].itertuples()
    assert (row.graph, row.items) == ("generated", 30)
    assert 0 <= row.sdp_gap <= 1e-4
    assert row.bound <= row.lowrank + 1e-4


def test_figure_1_is_as_in_the_caption():
    table = tables("figure-1")["Descriptions"]
    assert table["ours"].tolist() == table["published"].tolist()


def test_mulan_lands_near_the_slides(data):
    found = tables("mulan", data)
    assert found["Objective"]["best"].tolist() == pytest.approx(
        found["Objective"]["published_best"], rel=0.05
    )
    assert found["F1"]["mean"].tolist() == pytest.approx(found["F1"]["published_mean"], abs=0.05)
    assert set(found["F1"]["control"]) == {0.472}


def test_scaling_gives_a_count_and_its_bound(data):
    (row,) = tables("scaling", data)["By nodes"].to_dict("records")
    assert row["untagged"] <= row["forgotten"] < row["nodes"]
    assert row["bound"] <= row["forgotten"]


def test_strays_are_counted_around_the_end_of_the_cycle():
    assert synthetic.strays([8, 9, 0, 1], nodes=10) == 0
    assert synthetic.strays([9, 0, 1, 4, 6], nodes=10) == 2
    assert synthetic.noisy_cycle(0, seed=0).number_of_edges() == 500


def test_a_cycle_without_noise_is_cut_into_arcs():
    assert tables("watts-strogatz")["Error"]["error_lrsdp"][0] == 0


def test_the_low_rank_start_recovers_the_three_clusters():
    row = tables("three-clusters")["Recovery"].set_index("method").loc["lrsdp"]
    assert row["recovered"] == row["runs"]


def test_ctrl_c_keeps_the_finished_rows():
    def interrupt(stage, _):
        if "noise 4" in stage:
            signal.raise_signal(signal.SIGINT)

    report = reproduce("watts-strogatz", quick=True, progress=interrupt)
    assert report.interrupted
    assert report.tables()["Error"]["noise"].tolist() == [0]
