"""A formulation that lets a test watch, hold up or crash the runs of a sweep."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

import neotag

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}
TAGS = "item,tag,cluster\na,x,1\nb,y,1\nc,x,2\nd,w,2\ne,w,2\n"
EDGES = "source,target\na,b\nb,c\nc,a\nc,d\nd,e\ne,f\nf,d\n"


@dataclass(frozen=True, repr=False)
class Watched(neotag.MinForget):
    """Logs ``step pid threads`` in `place`, and waits there while a file ``hold-STEP`` exists."""

    place: str
    step: int

    def check(self, problem, descriptors):
        with Path(self.place, "log").open("a") as log:
            print(self.step, os.getpid(), os.environ["OMP_NUM_THREADS"], file=log)
        print("Solvers print, too.")
        if Path(self.place, f"crash-{self.step}").exists():
            os._exit(7)
        if Path(self.place, f"raise-{self.step}").exists():
            raise RuntimeError("a bug of the user's")
        wait_until(lambda: not Path(self.place, f"hold-{self.step}").exists())
        return ()


def logged(place):
    """The (step, pid, threads) of each run that was started."""
    log = Path(place, "log")
    lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def watched_study(place, steps):
    Path(place, "tags.csv").write_text(TAGS)
    Path(place, "study.toml").write_text(f"""
        [data.small]
        tags = {{ path = "tags.csv", cluster_column = "cluster" }}
        [[describe]]
        formulation = "tests.sweeping:Watched"
        solver = "highs"
        place = '{place}'
        step = {list(range(steps))}
    """)
    return Path(place, "study.toml")


def wait_until(condition):
    """What `condition` returns once it is true. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def answers(table):
    """What was saved for each row, without the times."""
    return [neotag.load(file).to_dict() | {"seconds": None} for file in table["file"]]
