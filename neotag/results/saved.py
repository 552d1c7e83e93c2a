"""The JSON form of results, written and checked from the annotations of their fields.

A new field of a result needs only an annotation and a default. It may use numbers, text, enums, tuples,
mappings, dataclasses, arrays, other results, and the three kinds of label below.
"""

import dataclasses
import functools
import json
import numbers
from collections.abc import Callable, Container, Mapping
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, NotRequired, TypeAlias, Union, get_args, get_origin, get_type_hints

import numpy as np

from neotag.labels import Label, spell


class DamageError(ValueError):
    """One fault of a saved result, and the keys that lead to it."""

    def __init__(self, fault: str, *where: str | int) -> None:
        super().__init__(f"{'.'.join(map(str, where))} {fault}" if where else fault)
        self.fault, self.where = fault, where


@dataclasses.dataclass(frozen=True)
class LabelRole:
    """JSON spells every label as text. For each role, ``label_types`` says whether all were integers."""

    name: str

    def __get_pydantic_core_schema__(self, _source: Any, _handler: Any) -> Any:
        from pydantic_core import core_schema

        def restore(text: str, info: Any) -> Label:
            return info.context.get(self.name, str)(text)

        return core_schema.with_info_after_validator_function(restore, core_schema.str_schema())


Item: TypeAlias = Annotated[Label, LabelRole("item")]
Tag: TypeAlias = Annotated[Label, LabelRole("tag")]
ClusterName: TypeAlias = Annotated[Label, LabelRole("cluster")]


class _RowsOfNumbers:
    def __get_pydantic_core_schema__(self, _source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(np.array, handler(list[list[float]]))


Matrix: TypeAlias = Annotated[np.ndarray, _RowsOfNumbers()]


def _field_types(record: type) -> dict[str, Any]:
    hints = get_type_hints(record, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(record)}


field_types: Callable[[Any], dict[str, Any]] = functools.cache(_field_types)


def encode_fields(record: Any) -> dict[str, Any]:
    """The fields of a dataclass as JSON values, with ``label_types`` if it can hold labels."""
    seen: dict[str, set[type]] = {role: set() for role in _roles(type(record))}
    saved = {
        name: _encode(getattr(record, name), hint, seen) for name, hint in field_types(type(record)).items()
    }
    label_types = {role: _label_type(types) for role, types in seen.items()}
    return saved | ({"label_types": label_types} if label_types else {})


def _label_type(types: set[type]) -> str:
    integers = types and all(issubclass(kind, numbers.Integral) and kind is not bool for kind in types)
    return "int" if integers else "str"


def _role(hint: Any) -> str | None:
    return next((mark.name for mark in get_args(hint) if isinstance(mark, LabelRole)), None)


def _roles(hint: Any) -> list[str]:
    """The roles of the labels that a type can hold, leaving out those of the results within it."""
    if role := _role(hint):
        return [role]
    parts = field_types(hint).values() if dataclasses.is_dataclass(hint) else get_args(hint)
    return [role for part in parts if not _is_result(part) for role in _roles(part)]


def _is_result(hint: Any) -> bool:
    return hasattr(hint, "_consistency_faults")


def _encode(value: Any, hint: Any, seen: dict[str, set[type]]) -> Any:
    parts = get_args(hint)
    if value is None:
        return None
    if role := _role(hint):
        seen[role].add(type(value))
        return str(value)
    if get_origin(hint) in (Union, UnionType):
        return _encode(value, next(part for part in parts if part is not NoneType), seen)
    if _is_result(value):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        fields = field_types(type(value)).items()
        return {name: _encode(getattr(value, name), part, seen) for name, part in fields}
    if isinstance(value, Mapping) and parts:
        return {_encode(key, parts[0], seen): _encode(each, parts[1], seen) for key, each in value.items()}
    if isinstance(value, tuple | list) and hint is not Any:
        if parts and (role := _role(parts[0])):  # in one step, since there may be millions
            seen[role].update(map(type, value))
            return spell(value)
        if parts[:1] == (float,):
            return list(value)
        return [_encode(each, parts[0] if parts else Any, seen) for each in value]
    if isinstance(value, np.ndarray):
        return value.tolist()
    return value.value if isinstance(value, Enum) else value


def renamed_fields(record: Any, new_names: Mapping[str, Label]) -> dict[str, Any]:
    """The fields of a dataclass, with each `ClusterName` in them replaced. The keys are spellings."""
    return {
        name: _renamed(getattr(record, name), hint, new_names)
        for name, hint in field_types(type(record)).items()
    }


def _renamed(value: Any, hint: Any, new_names: Mapping[str, Label]) -> Any:
    parts = get_args(hint)
    if _is_result(value):
        return value._renamed(new_names) if value._cluster_names() else value
    if value is None or not ("cluster" in _roles(hint) or any(map(_is_result, parts))):
        return value
    if _role(hint):
        return new_names[str(value)]
    if get_origin(hint) in (Union, UnionType):
        return _renamed(value, next(part for part in parts if part is not NoneType), new_names)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.replace(value, **renamed_fields(value, new_names))
    if isinstance(value, Mapping):
        key_hint, value_hint = parts
        return {
            _renamed(key, key_hint, new_names): _renamed(each, value_hint, new_names)
            for key, each in value.items()
        }
    return tuple(_renamed(each, parts[0], new_names) for each in value)


def decode_fields(record: type, saved: Mapping[str, Any], required: frozenset[str]) -> dict[str, Any]:
    """The arguments of a dataclass. A field with a default may be absent, unless it is `required`."""
    label_types = saved.get("label_types", {})
    if "label_types" in required and not label_types:
        raise DamageError("is missing", "label_types")
    if not isinstance(label_types, Mapping) or any(
        kind not in ("int", "str") for kind in label_types.values()
    ):
        raise DamageError("should say 'int' or 'str' for each kind of label", "label_types")
    readers = {role: int for role, kind in label_types.items() if kind == "int"}
    return validated(_fields_schema(record, required), saved, readers)


@functools.cache
def _fields_schema(record: type, required: frozenset[str]) -> Any:
    optional = {
        field.name
        for field in dataclasses.fields(record)
        if field.name not in required and (field.default, field.default_factory) != (dataclasses.MISSING,) * 2
    }
    return validator_of(field_types(record), optional)


def json_object(types: Mapping[str, Any], optional: Container[str] = ()) -> Any:
    """The type of a JSON object with these keys. It converts nothing: "1" is no number."""
    import pydantic
    from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

    keys = {name: NotRequired[hint] if name in optional else hint for name, hint in types.items()}
    config = pydantic.ConfigDict(strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)
    return pydantic.with_config(config)(TypedDict("Saved", keys))  # type: ignore[operator]


def validator_of(types: Mapping[str, Any], optional: Container[str] = ()) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(json_object(types, optional))


def validated(validator: Any, saved: Mapping[str, Any], readers: Any = None) -> dict[str, Any]:
    """The checked values. `readers` has, by role, the function that turns a spelling into a label."""
    from pydantic import ValidationError

    try:
        # As text, so that strictness is JSON's: a list is a tuple, and a word is a member of an enum.
        return validator.validate_json(json.dumps(dict(saved)), context=readers)
    except ValidationError as errors:
        first = errors.errors()[0]
    cause, where = first.get("ctx", {}).get("error"), first["loc"]
    if isinstance(cause, DamageError):
        raise DamageError(cause.fault if cause.where else f"is wrong: {cause.fault}", *where, *cause.where)
    if first["type"].startswith("missing"):
        raise DamageError("is missing", *where)
    fault = first["msg"].removeprefix("Input ")
    raise DamageError(fault if fault.startswith("should") else f"is wrong ({cause or fault})", *where)
