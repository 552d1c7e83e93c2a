"""What the guesses and the objective of one call share."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from neotag.control import Run

Made = TypeVar("Made")


class Context:
    """One call's clock and seed, with what has been computed from its data so far."""

    def __init__(self, run: Run | None = None, seed: int = 0) -> None:
        self.run = run or Run()
        self.seed = seed
        self._made: dict[Hashable, Any] = {}

    def shared(self, make: Callable[..., Made], *arguments: object) -> Made:
        """``make(*arguments, context)``, computed once a call. Arrays are told apart by identity."""
        key = _key(make, arguments)
        if key not in self._made:
            # The arguments are kept, so that no other array can take the identity of one of them.
            self._made[key] = (make(*arguments, self), arguments)
        return self._made[key][0]

    def has(self, make: Callable[..., object], *arguments: object) -> bool:
        """Whether `shared` has computed this already."""
        return _key(make, arguments) in self._made


def _key(make: Callable[..., object], arguments: tuple[object, ...]) -> Hashable:
    is_array = (isinstance(each, np.ndarray | sparse.sparray) for each in arguments)
    return make, *(id(each) if array else each for each, array in zip(arguments, is_array, strict=True))
