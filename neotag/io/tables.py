"""Tables of text cells."""

from collections.abc import Sequence
from typing import Any

import pandas as pd


def read_frame(path: Any, **layout: Any) -> pd.DataFrame:
    separator = "," if str(path).endswith(".csv") else r"\s+"
    return pd.read_csv(path, sep=separator, dtype=str, na_filter=False, comment="#")


def read_rows(path: Any, columns: Sequence[str], **layout: Any) -> list[tuple[str, ...]]:
    return list(read_frame(path).iloc[:, : len(columns)].itertuples(index=False, name=None))


def read_numbers(path: Any, columns: tuple[str, str], **layout: Any) -> dict[str, float]:
    return {name: float(value) for name, value in read_rows(path, columns)}
