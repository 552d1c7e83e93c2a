"""Giving a public function one keyword for each field of a class of options."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import fields
from typing import Any, ParamSpec, Protocol, TypeVar, overload

from neotag.options import declared

Keywords = ParamSpec("Keywords")
Group = TypeVar("Group", covariant=True)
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


class _Decorator(Protocol[Group, Keywords]):
    @overload
    def __call__(
        self, function: Callable[[Group, Problem, Model], Returned]
    ) -> _OfFormulation[Problem, Model, Keywords, Returned]: ...
    @overload
    def __call__(
        self, function: Callable[[Group, Problem], Returned]
    ) -> _OfProblem[Problem, Keywords, Returned]: ...


def takes(group: Callable[Keywords, Group]) -> _Decorator[Group, Keywords]:
    """Turn ``function(options, problem)`` into ``function(problem, **keywords)``, with their help."""
    return functools.partial(_with_keywords, group)


def _with_keywords(group: Any, function: Any) -> Any:
    own, names = inspect.signature(function), {each.name for each in fields(group)}

    @functools.wraps(function)
    def public(*arguments: Any, **keywords: Any) -> Any:
        options = group(**{name: keywords.pop(name) for name in names & keywords.keys()})
        return function(options, *arguments, **keywords)

    added = [
        each.replace(annotation=each.annotation.__origin__) if each.name in declared(group) else each
        for each in inspect.signature(group).parameters.values()
    ]
    vars(public)["__signature__"] = own.replace(parameters=[*list(own.parameters.values())[1:], *added])
    before, heading, examples = inspect.cleandoc(function.__doc__ or "").partition("Examples\n---")
    public.__doc__ = f"{before.rstrip()}\n\n{_help(group)}\n\n{heading}{examples}"
    return public


def _help(group: Any) -> str:
    lines = [f"{name} : {option.help}" for name, (option, _) in declared(group).items()]
    lines.append("progress : Called with a stage and a detail as the work goes on.")
    wrapped = (textwrap.fill(line, 100, subsequent_indent="    ") for line in lines)
    return "\n".join(["Other Parameters", "----------------", *wrapped])
