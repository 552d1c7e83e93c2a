"""Refusing, before anything is allocated, an SDP that this machine cannot hold."""

import psutil

from neotag.errors import TooLargeError
from neotag.labels import counted

# Peak memory for each entry of X. CVXPY and SCS need more for the tight model than for the published one.
CONIC_BYTES_AN_ENTRY = {False: 1300, True: 2800}
ADMM_BYTES_AN_ENTRY = 100


def fits(needed: float) -> bool:
    return needed <= psutil.virtual_memory().available


def check_memory(n: int, needed: float) -> None:
    if not fits(needed):
        other = "the SDP solver 'admm' or " if fits(ADMM_BYTES_AN_ENTRY * n**2) else ""
        raise TooLargeError(
            f"The SDP of {counted(n, 'item')} needs about {needed / 1e9:,.0f} GB of memory and "
            f"{psutil.virtual_memory().available / 1e9:,.0f} GB is free; "
            f"use {other}the method 'lowrank' instead."
        )
