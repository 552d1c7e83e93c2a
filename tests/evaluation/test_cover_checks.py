from dataclasses import replace

import pytest

import neotag
from neotag.evaluation.cover import verify_cover, verify_relaxation
from tests.covers import les_miserables

PROBLEM = les_miserables()


@pytest.fixture(scope="module")
def cover():
    return neotag.cluster(PROBLEM, method="iterative", bound=False)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda c: {"clusters": c.clusters[1:]}, "2 clusters"),
        (lambda c: {"clusters": ((), *c.clusters[1:])}, "empty"),
        (lambda c: {"clusters": (c.clusters[0][1:], *c.clusters[1:])}, "91 assignments"),
        (lambda c: {"clusters": (c.clusters[0] * 2, *c.clusters[1:])}, "twice"),
        (lambda c: {"clusters": (("Nobody",), *c.clusters[1:])}, "Nobody"),
        (lambda c: {"clusters": (c.items[:31], c.items[:31], c.items[:30])}, "Only 31"),
        (lambda c: {"unassigned": ("Valjean",)}, "unassigned"),
        (lambda c: {"objective": c.objective - 1e-6}, "objective"),
        (lambda c: {"bound": c.objective + 1e-6}, "bound"),
        (lambda c: {"status": neotag.Status.OPTIMAL}, "optimal"),
    ],
)
def test_a_damaged_cover_is_caught(cover, damage, message):
    with pytest.raises(neotag.VerificationError, match=message):
        verify_cover(PROBLEM, replace(cover, **damage(cover)))


def test_a_damaged_relaxation_is_caught():
    good = neotag.relax(PROBLEM, method="lowrank", model="published")
    verify_relaxation(PROBLEM, good)
    for damage, message in (
        ({"objective": good.objective - 1e-6}, "objective"),
        ({"factor": good.factor * 1.01, "objective": good.objective * 1.01**2}, "violation"),
        ({"status": neotag.Status.OPTIMAL}, "proof"),
    ):
        with pytest.raises(neotag.VerificationError, match=message):
            verify_relaxation(PROBLEM, replace(good, **damage))
