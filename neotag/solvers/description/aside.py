"""A short piece of work inside a call, with a time limit of its own."""

from neotag.control import Run


class Aside(Run):
    """It shares the outer run's Ctrl-C and progress. Its notes and timings are not kept."""

    def __init__(self, outer: Run, seconds: float) -> None:
        self._outer = outer
        super().__init__(max(seconds, 1e-9), lambda stage, detail: outer.report(detail or stage))

    @property
    def should_stop(self) -> bool:
        self.interrupted = self._outer.interrupted
        return super().should_stop
