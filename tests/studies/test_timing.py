import numba
import pytest

from neotag.results import Description, SolverChoice, Status, StopReason
from neotag.studies.timing import timed


def calls_taking(*seconds, reason=StopReason.FINISHED, compiles=False):
    totals = iter(seconds)

    def call():
        if compiles:
            numba.njit(lambda: 1)()
        record = {"solver": SolverChoice("", ""), "stop_reason": reason, "seconds": {"total": next(totals)}}
        return Description(status=Status.FEASIBLE, objective=0, **record)

    return call


def test_a_quick_call_is_its_own_warm_up_and_a_long_one_is_not_repeated():
    assert timed(calls_taking(0.9, 0.1)).seconds == {"total": 0.1}
    assert timed(calls_taking(100)).seconds == {"total": 100}


def test_compiling_is_taken_out_of_a_long_call():
    seconds = timed(calls_taking(1000, compiles=True)).seconds
    assert seconds["compile"] > 0
    assert seconds["total"] + seconds["compile"] == pytest.approx(1000)


def test_a_call_that_compiling_pushed_into_its_limit_is_made_again():
    starved = calls_taking(1e-4, 7, reason=StopReason.TIME_LIMIT, compiles=True)
    assert timed(starved, repeat_under=0).seconds == {"total": 7}


def test_an_interrupted_call_is_not_repeated():
    assert timed(calls_taking(0.1, reason=StopReason.INTERRUPTED)).stop_reason == "interrupted"
