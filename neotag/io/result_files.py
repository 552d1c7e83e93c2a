"""Saving results, and loading them back."""

import json
from pathlib import Path
from typing import Any

from neotag.io.atomic import replacing
from neotag.results import Result, result_from_dict


def save(result: Result, path: Any) -> None:
    with replacing(path) as scratch:
        if scratch.suffix == ".csv":
            result.to_frame().to_csv(scratch, index=False)
        else:
            scratch.write_text(json.dumps(result.to_dict(), allow_nan=False))


def load(path: Any) -> Result:
    return result_from_dict(json.loads(Path(path).read_text()))
