import pandas as pd
import pytest

from tests.sweeping import EDGES

STUDY = (
    "[data.'=g']\ngraph = 'edges.csv'\n[[cluster]]\nk = {k}\nmethod = 'louvain'\nbound = false\nseed = [0, 1]"
)


def test_a_sweep_reports_its_failures_and_resumes(cli, tmp_path):
    study = tmp_path / "study.toml"
    (tmp_path / "edges.csv").write_text(EDGES)
    study.write_text(STUDY.format(k=[2, 9]))
    first = cli("sweep", study, "--workers", 1, "-o", tmp_path / "all.csv")
    assert first.code == 1
    assert "over the seeds" in first.out
    assert "Error in 2 runs on =g: k must be" in first.err
    assert set(pd.read_csv(tmp_path / "all.csv")["data"]) == {"'=g"}
    assert pd.read_csv(tmp_path / "study-runs" / "stability.csv")["stability"].tolist() == [1]

    study.write_text(STUDY.format(k=2))
    again = cli("sweep", study, "--json")
    assert (again.code, again.json["reused"], again.json["solved"]) == (0, 2, 0)
    assert [row["objective"] for row in again.json["rows"]] == pytest.approx([-12 / 7] * 2)
    assert cli("sweep", study, "--stability", "--format", "csv").out.splitlines()[0].count("stability") == 2


def test_bad_input_exits_with_2(cli, tmp_path):
    study = tmp_path / "study.toml"
    assert cli("sweep", study).code == 2
    study.write_text(STUDY.format(k=2))
    for flags, message in [
        ((), "edges.csv"),
        (("--workers", 0), "at least 1"),
        (("--folder", study), "folder"),
    ]:
        done = cli("sweep", study, *flags)
        assert done.code == 2
        assert message in done.err


@pytest.mark.parametrize(("sizes", "rows"), [([5, 2], 1), ([2], 0)])
@pytest.mark.long
def test_a_setting_without_a_cover_is_left_out_of_the_stability(cli, tmp_path, sizes, rows):
    (tmp_path / "ring.csv").write_text("".join(f"n{node},n{(node + 1) % 8}\n" for node in range(8)))
    (tmp_path / "ring.toml").write_text(
        f'[data.ring]\ngraph = "ring.csv"\n[[cluster]]\nk = 2\nmethod = "iterative"\nrefine = true\n'
        f"max_size = {sizes}\nseed = [0, 1]\n"
    )
    assert cli("sweep", str(tmp_path / "ring.toml"), "--stability").code == 0
    assert len((tmp_path / "ring-runs/stability.csv").read_text().splitlines()) == 1 + rows
