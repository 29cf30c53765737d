"""What a run has emitted, stored and written."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from topohost import _codec, _stored
from topohost._declare import DEFAULT_STREAM
from topohost.testing._errors import DeadLetter, Unknown


class Result:
    """What a topology has done. `result["name"]` is short for `result.output("name")`.

    `dead_letters` lists the tuples that could not be processed, oldest first.
    """

    def __init__(self) -> None:
        self.dead_letters: list[DeadLetter] = []
        self._codec = _codec.choose(["msgpack", "json"])
        self._components: dict[str, dict[str, Any]] = {}
        # Tuples stay encoded until they are asked for, since most never are.
        self._emitted: list[tuple[tuple[str, str], bytes]] = []
        self._stored: dict[tuple[str, str], bytes] = {}
        self._files: dict[str, dict[str, bytes]] = {}
        self._read_log: Callable[[], str] = str

    def __repr__(self) -> str:
        names, letters = ", ".join(self._components), len(self.dead_letters)
        return f"<{type(self).__name__} of {names}; dead letters: {letters}>"

    def __getitem__(self, component: str) -> list[dict[str, Any]]:
        return self.output(component)

    __iter__ = None  # Or else Python would try it with 0, 1, 2.

    def output(self, component: str, stream: str = DEFAULT_STREAM) -> list[dict[str, Any]]:
        """Return all that a spout or a bolt has emitted on a stream, as a dict for each tuple.

        For a bolt that emits nothing, such as `write` or `table`, this is what it has received.
        """
        fields, rows = self._sources(component, stream), []
        for source, body in self._emitted:
            if (names := fields.get(source)) is not None:
                rows += [dict(zip(names, row, strict=True)) for row in self._codec.decode(body)]
        return rows

    def frame(
        self,
        component: str,
        stream: str = DEFAULT_STREAM,
        *,
        library: Literal["pandas", "polars", "pyarrow"] = "pandas",
    ) -> Any:
        """Return `output` as a DataFrame of pandas or Polars, or as an Arrow Table.

        It has the stream's columns even if it has no rows.
        """
        if library not in ("pandas", "polars", "pyarrow"):
            raise Unknown("library", library, ["pandas", "polars", "pyarrow"])
        module = importlib.import_module(library)
        rows, sources = self.output(component, stream), self._sources(component, stream)
        fields = dict.fromkeys(field for fields in sources.values() for field in fields)
        columns = {field: [row.get(field) for row in rows] for field in fields}
        if library == "polars":
            return module.DataFrame(columns, strict=False)  # So whole numbers may be among floats.
        return module.table(columns) if library == "pyarrow" else module.DataFrame(columns)

    def state(self, component: str) -> dict[Any, Any]:
        """Return a bolt's state by key.

        A key is the value of its one field, or else a tuple of its values, `()` if it has none. A
        function's state is the dict that it would get. A built-in has a list of entries for each
        key, as `topohost state` shows them.
        """
        is_function = self._component(component)["is_function"]
        by_key: dict[Any, Any] = {}
        self._refresh({"command": "state", "name": component})
        for state, *values in self._codec.decode(self._stored["state", component]):
            key = hashable(values[0] if len(values) == 1 else values)
            if not is_function:
                by_key.setdefault(key, []).append(state)
            elif state:  # A key may have only a timer.
                is_foreign = isinstance(state, list) and state[0] != _stored.LANGUAGE
                by_key[key] = state[1] if is_foreign else _stored.load(state)
        return by_key

    def table(self, name: str) -> dict[str, dict[str, Any]]:
        """Return a table's rows in order of key, as `{ROW: {"FAMILY:QUALIFIER": VALUE}}`.

        Cells are text, unless the topology gives them a type or they are counters.
        """
        self._refresh({"command": "tables"})
        if (body := self._stored.get(("table", name.removeprefix("default:")))) is None:
            raise Unknown("table", name, (n for kind, n in self._stored if kind == "table"))
        return {hashable(row): cells for row, cells in self._codec.decode(body)}

    def files(self, component: str) -> dict[str, bytes]:
        """Return the files that a `write` bolt has written, by name, in place of the real ones.

        Standard output is called "stdout". Parquet and keyed files are whole once the run finishes.
        """
        if not self._component(component).get("folder"):
            writers = (name for name, c in self._components.items() if c.get("folder"))
            raise Unknown("write bolt", component, writers)
        self._refresh_files()
        return dict(self._files[component])

    @property
    def log(self) -> str:
        """The host's log, with what the functions have printed. It also goes to `sys.stderr`."""
        return self._read_log()

    def _refresh(self, request: dict[str, str]) -> None:
        """Ask for part of what is stored, unless the run has ended and sent it all."""

    def _refresh_files(self) -> None:
        """Read the files again, unless the run has ended."""

    def _component(self, name: str) -> dict[str, Any]:
        if name not in self._components:
            raise Unknown("component", name, self._components)
        return self._components[name]

    def _sources(self, name: str, stream: str) -> dict[tuple[str, str], list[str]]:
        """Return the fields of the streams that make up a component's output."""
        component = self._component(name)
        if stream in component["streams"]:
            sources = [(name, stream)]
        elif stream == DEFAULT_STREAM and not component["streams"]:
            sources = [(producer, read) for producer, read in component["inputs"]]
        else:
            raise Unknown(f"stream of {name!r} called", stream, component["streams"])
        return {(c, s): self._components[c]["streams"][s] for c, s in sources}

    def _take(self, reply: dict[str, Any]) -> list[DeadLetter]:
        """Keep what a reply has, and return its dead letters."""
        self._components.update({c["name"]: c for c in reply.get("components", ())})
        letters = []
        for part in reply["parts"]:
            if part["kind"] == "tuples":
                self._emitted.append(((part["name"], part["stream"]), part["body"]))
            elif part["kind"] == "letters":
                letters += [DeadLetter(*row) for row in self._codec.decode(part["body"])]
            else:
                self._stored[part["kind"], part["name"]] = part["body"]
        self.dead_letters += letters
        return letters

    def _read_files(self) -> None:
        for name, component in self._components.items():
            if folder := component.get("folder"):
                paths = sorted(p for p in Path(folder).rglob("*") if p.is_file())
                self._files[name] = {str(p.relative_to(folder)): p.read_bytes() for p in paths}


def hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return tuple((key, hashable(item)) for key, item in value.items())
    return tuple(map(hashable, value)) if isinstance(value, list) else value
