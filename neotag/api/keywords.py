"""Showing the fields of a class of options as the keywords of a public function, in its help and types."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, overload

from neotag.options import Options, declared

Keywords = ParamSpec("Keywords")
Problem = TypeVar("Problem", contravariant=True)
Model = TypeVar("Model", contravariant=True)
Returned = TypeVar("Returned", covariant=True)


# These three only tell a type checker that the keywords are those of the class.
class _OfProblem(Protocol[Problem, Keywords, Returned]):
    def __call__(self, problem: Problem, *_: Keywords.args, **options: Keywords.kwargs) -> Returned: ...


class _OfFormulation(Protocol[Problem, Model, Keywords, Returned]):
    def __call__(
        self, problem: Problem, formulation: Model = ..., *_: Keywords.args, **options: Keywords.kwargs
    ) -> Returned: ...


class _Decorator(Protocol[Keywords]):
    @overload
    def __call__(
        self, function: Callable[[Problem, Model], Returned]
    ) -> _OfFormulation[Problem, Model, Keywords, Returned]: ...
    @overload
    def __call__(
        self, function: Callable[[Problem], Returned]
    ) -> _OfProblem[Problem, Keywords, Returned]: ...


def lists_keywords(group: Callable[Keywords, Options]) -> _Decorator[Keywords]:
    """For a function that passes its ``**keywords`` on to `group`. The function itself is not changed."""
    return functools.partial(_documented, group)


def _documented(group: Any, function: Any) -> Any:
    """Only `help` and a notebook's completion read this signature; no argument is routed by it."""
    own = inspect.signature(function)
    *leading, _ = own.parameters.values()
    listed = []
    for keyword in inspect.signature(group).parameters.values():
        is_annotated = keyword.name in declared(group)
        listed.append(keyword.replace(annotation=keyword.annotation.__origin__) if is_annotated else keyword)
    function.__signature__ = own.replace(parameters=[*leading, *listed])
    before, heading, examples = inspect.cleandoc(function.__doc__ or "").partition("Examples\n---")
    function.__doc__ = f"{before.rstrip()}\n\n{_help(group)}\n\n{heading}{examples}"
    return function


def _help(group: Any) -> str:
    lines = [f"{name} : {option.help}" for name, (option, _) in declared(group).items()]
    lines.append("progress : Called with a stage and a detail as the work goes on.")
    wrapped = (textwrap.fill(line, 100, subsequent_indent="    ") for line in lines)
    return "\n".join(["Other Parameters", "----------------", *wrapped])
