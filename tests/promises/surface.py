"""The public names, parameters and flags of whichever neotag is imported, as plain data."""

import dataclasses
import enum
import inspect

import neotag
from neotag.cli.app import app

# What docs/extending.md offers for a formulation of one's own.
BLOCKS = (
    *("cover", "cover_or_forget", "forget_limit", "use_limit", "overlap", "tag_limit", "shared_limit"),
    *("budget_limit", "covering", "uses", "descriptor", "total"),
)


def public_objects():
    """Each exported object by its dotted name, with the objects that the readers and results hand out."""
    from neotag import metrics, plot, problems, results
    from neotag.models.description import blocks

    found = {name: getattr(neotag, name) for name in neotag.__all__}
    for module, names in (
        (metrics, metrics.__all__),
        (plot, plot.__all__),
        (blocks, BLOCKS),
        (problems, ("Graph", "TagTable", "Vectors")),
        (results, ("Conflict", "Constraint", "SolverChoice", "TagScore")),
    ):
        found |= {f"{module.__name__.rpartition('.')[2]}.{name}": getattr(module, name) for name in names}
    return found


def parameters(function):
    """Each parameter in order, as ``[name, kind, default]``."""
    listed = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, "required" if p.default is p.empty else repr(p.default)] for p in listed]


def _is_ours(kind):
    return kind.__module__.startswith("neotag")


def describe_class(kind):
    entry = {"bases": [base.__name__ for base in kind.__mro__[1:]], "attributes": {}, "methods": {}}
    if issubclass(kind, enum.Enum):
        return entry | {"attributes": {member.name: repr(member.value) for member in kind}}
    if not issubclass(kind, Exception):
        entry["parameters"] = parameters(kind)
    names = {name for base in filter(_is_ours, kind.__mro__) for name in vars(base)}
    fields = {each.name for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    fields |= set(getattr(kind, "_fields", ()))
    for name in sorted(names | fields):
        if name.startswith("_") and name not in ("__len__", "__iter__", "__getitem__"):
            continue
        value = None if name in fields else getattr(kind, name)
        if inspect.isfunction(value) or inspect.ismethod(value):
            entry["methods"][name] = parameters(value)
        else:
            is_constant = name in ("name", "kind", "goals") and isinstance(value, str | tuple)
            entry["attributes"][name] = repr(value) if is_constant else None
    return entry


def python_surface():
    return {
        name: describe_class(found) if inspect.isclass(found) else {"parameters": parameters(found)}
        for name, found in public_objects().items()
    }


def command_line_surface():
    """For each command, every spelling of every flag with what it takes. Arguments go by position."""
    surface = {}
    for name, command in {"neotag": app, **app.commands}.items():
        flags = surface[name] = {}
        for each in command.params:
            is_argument = each.param_type_name == "argument"
            position = sum(flag.startswith("argument") for flag in flags) + 1
            for flag in [f"argument {position}"] if is_argument else [*each.opts, *each.secondary_opts]:
                flags[flag] = {
                    "values": 0 if getattr(each, "is_flag", False) else each.nargs,
                    "repeats": each.multiple,
                    "required": each.required,
                    "default": _default(each.to_info_dict()["default"]),
                    "environment": each.envvar,
                    "choices": [str(choice) for choice in getattr(each.type, "choices", ())],
                }
    return surface


def _default(value):
    """The text ``"0"`` and the number 0 are the same default to someone who types neither."""
    try:
        return value if isinstance(value, bool | None) else float(value)
    except (TypeError, ValueError):
        return str(value)
