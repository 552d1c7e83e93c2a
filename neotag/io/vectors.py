"""Files of vectors."""

from pathlib import Path
from typing import Any

import arff
import numpy as np

from neotag.io.tables import read_frame
from neotag.problems.vectors import Vectors


def read_vectors(path: Any, *, id_column: str | None = None, **layout: Any) -> Vectors:
    if not str(path).endswith(".arff"):
        values = np.ascontiguousarray(read_frame(path).to_numpy(dtype=float))
        return Vectors(tuple(map(str, range(len(values)))), values)
    content = arff.loads(Path(path).read_text())
    values = np.array(content["data"], dtype=float)
    labels = {name: at for at, (name, kind) in enumerate(content["attributes"]) if isinstance(kind, list)}
    truth: Any = {name: tuple(map(str, np.flatnonzero(values[:, at]))) for name, at in labels.items()}
    features = np.ascontiguousarray(np.delete(values, list(labels.values()), axis=1))
    return Vectors(tuple(map(str, range(len(values)))), features, truth)
