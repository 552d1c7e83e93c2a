import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def shops(tmp_path):
    rng = np.random.default_rng(0)
    large = np.arange(24) >= 14
    frame = pd.DataFrame(
        {
            "id": [f"shop {number}" for number in range(24)],
            "sales": np.round(rng.normal(200 + 600 * large, 20), 1),
            "town": np.where(large, "York", "Hull"),
            "noise": np.round(rng.normal(50, 1, 24), 2),
        }
    )
    frame.to_csv(tmp_path / "shops.csv", index=False)
    frame[["id", "sales"]].to_csv(tmp_path / "points.csv", index=False)
    frame[["id", "town"]].set_axis(["item", "tag"], axis=1).to_csv(tmp_path / "tags.csv", index=False)
    return tmp_path


def test_segments_are_printed_saved_verified_and_applied(cli, shops):
    table = ("--table", shops / "shops.csv", "--ignore-column", "noise")
    saved = shops / "found.json"
    done = cli("segment", *table, "-k", 2, "--ban", "town", "--no-standardize", "--no-bound", "-o", saved)
    assert done.code == 0
    assert "|-- sales <= 500 (14): cluster 0\n`-- sales > 500 (10): cluster 1" in done.out
    assert "Price of the rules: 1.000" in done.out
    assert "Each rule matches exactly" in cli("verify", saved, *table).out

    (shops / "new.csv").write_text("id,sales,town\na,,Leeds\nb,501,\n", encoding="utf-8")
    assert cli("apply", saved, "--table", shops / "new.csv", "--json").json["clusters"] == {
        "0": ["a"],
        "1": ["b"],
    }


@pytest.mark.long
@pytest.mark.parametrize(
    ("flag", "file", "rule"), [("--tags", "tags.csv", "Hull"), ("--table", "shops.csv", "town != York")]
)
def test_another_file_defines_the_segments_of_vectors(cli, shops, flag, file, rule):
    files = ("--vectors", shops / "points.csv", flag, shops / file)
    bans = ("--ban", "sales") if flag == "--table" else ()
    saved = shops / "found.json"
    assert rule in cli("segment", *files, *bans, "-k", 2, "--no-bound", "-o", saved).out
    assert cli("verify", saved, *files).code == 0
    assert cli("report", saved, "--vectors", shops / "points.csv").code == 0
    assert "exactly the items that match" in saved.with_suffix(".html").read_text(encoding="utf-8")


def test_vectors_alone_give_the_rules_nothing_to_test(cli, shops):
    done = cli("segment", "--vectors", shops / "points.csv", "-k", 2)
    assert done.code == 2
    assert "with a --table or --tags" in done.err
