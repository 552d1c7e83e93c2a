"""JSON that is a list of records, as ``DataFrame.to_json(orient="records")`` writes it."""

from collections.abc import Mapping, Sequence
from typing import Any

from neotag.data import column_names
from neotag.data.sheet import SharedName
from neotag.errors import InputError, named
from neotag.labels import preview


def field_values(
    records: Sequence[Mapping[str, Any]],
    name: str | None,
    usual: Sequence[str],
    keyword: str,
    required: bool = False,
) -> list[Any]:
    """Each record's value of the field `name` or, without a name, of the first of the `usual` ones."""
    fields = list(dict.fromkeys(field for record in records for field in record))
    found = None if name is None else column_names.find_column(fields, [column_names.plain(name)])
    if isinstance(name, SharedName):
        name.found |= found is not None
    if found is None and (name is None or isinstance(name, SharedName)):
        found = column_names.find_column(fields, usual)
    if found is None:
        fault = f"There is no field {name!r}" if name else f"Name the field to use with {named(keyword)}"
        raise InputError(f"{fault}; the fields are {preview(fields)}.")
    spellings = [field for field in fields if column_names.plain(field) == column_names.plain(fields[found])]
    values = [next((record[field] for field in spellings if field in record), None) for record in records]
    if required and (
        bad := [at for at, value in enumerate(values, 1) if not isinstance(value, str) or not value]
    ):
        raise InputError(f"Record {bad[0]} has no text or number under {fields[found]!r}.")
    return values
