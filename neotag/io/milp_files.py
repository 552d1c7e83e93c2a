"""LP and MPS files that HiGHS, CBC and GLPK all read to the same optimum."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyomo.common.errors import PyomoException

from neotag.errors import InputError
from neotag.models.description.instances import quiet_pyomo

CONSTANT = "ONE_VAR_CONSTANT"


def write_lp(instance: Any, named: Mapping[str, Any], path: Path) -> list[str]:
    """Write the file, and return its variables in the order in which a reader meets them."""
    text = _written(instance, named, path, "lp")
    return list(dict.fromkeys(re.findall(rf"^[-+\d]\S* (\w+\(\w+\)|{CONSTANT})$", text, re.MULTILINE)))


def write_mps(instance: Any, named: Mapping[str, Any], path: Path) -> list[str]:
    """As `write_lp`, in free MPS format."""
    text = _written(instance, named, path, "mps", skip_objective_sense=True)
    # Without the word FREE, CBC reads by column position.
    path.write_text(
        re.sub(r"^NAME.*", "NAME neotag FREE", text, count=1, flags=re.MULTILINE), encoding="ascii"
    )
    columns = text.partition("\nCOLUMNS\n")[2].partition("\nRHS\n")[0]
    return list(dict.fromkeys(re.findall(rf"^ +(\w+\(\w+\)|{CONSTANT}) ", columns, re.MULTILINE)))


def _written(instance: Any, named: Mapping[str, Any], path: Path, kind: str, **settings: Any) -> str:
    names = {id(component): name for name, component in named.items()}
    settings["labeler"] = lambda component: names.get(id(component), CONSTANT)
    instance.name = "neotag"
    try:
        with quiet_pyomo():
            instance.write(str(path), format=kind, io_options=settings)
    except (ValueError, RuntimeError, PyomoException) as error:
        raise InputError(f"The model cannot be written as {kind.upper()}: {error}") from error
    return path.read_text(encoding="ascii")
