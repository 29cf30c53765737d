"""From what a test calls its topology to a file that the host can read."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from topohost.testing._errors import TopologyError
from topohost.testing._functions import ship

Topology = str | os.PathLike[str] | Mapping[str, Any]


def locate(topology: Topology, given: Iterable[str], scratch: Path) -> dict[str, str]:
    """Return the path, and for a dict the folder that it stands in."""
    if not isinstance(topology, Mapping):
        path = Path(topology)
        inside = path / "topology.json"
        is_streamparse = (path / "config.json").exists() and not inside.exists()
        return {"path": str(inside if path.is_dir() and not is_streamparse else path)}
    whole = {"name": "test", "spouts": {name: {} for name in given}, **topology}
    for section in ("spouts", "bolts"):
        if isinstance(components := whole.get(section), Mapping):
            whole[section] = {
                name: with_file(body, name, scratch / f"{section}-{number}")
                for number, (name, body) in enumerate(components.items())
            }
    path = scratch / "topology.json"
    try:
        text = json.dumps(whole, indent=2, ensure_ascii=False, allow_nan=False, default=spell)
        path.write_text(text, encoding="utf-8")
    except (TypeError, ValueError) as error:
        raise TopologyError(f"the topology cannot be written as JSON: {error}") from None
    return {"path": str(path), "folder": os.getcwd()}


def with_file(body: Any, name: str, folder: Path) -> Any:
    if isinstance(body, Mapping) and callable(function := body.get("python")):
        return {**body, "python": ship(function, name, folder).replace("${", "$${")}
    return body


def spell(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays, and pandas's columns.
        return value.tolist()
    hint = '; a function goes under "python"' if callable(value) else ""
    raise TypeError(f"it holds a {type(value).__name__}{hint}")
