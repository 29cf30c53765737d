"""The two ways to begin a run."""

from __future__ import annotations

import datetime
import os
from collections.abc import Mapping, Sequence
from typing import Any

from topohost.testing._host import PROTOCOL_VERSION, find_binary
from topohost.testing._inputs import Input
from topohost.testing._result import Result
from topohost.testing._run import Run
from topohost.testing._topology import Topology, locate

START = datetime.datetime(2025, 1, 1, tzinfo=datetime.timezone.utc)
Tables = Mapping[str, Mapping[Any, Mapping[str, Any]]]


def run(
    topology: Topology,
    inputs: Mapping[str, Any] | None = None,
    *,
    variables: Mapping[str, object] | None = None,
    fields: Mapping[str, Sequence[str]] | None = None,
    tables: Tables | None = None,
    expect_dead_letters: bool = False,
    now: datetime.datetime = START,
    parallel: bool = False,
    timeout: float | None = 60,
    binary: str | os.PathLike[str] | None = None,
) -> Result:
    """Run a topology to the end of its input, as `topohost run --once` would.

    Args:
        topology: A topology file or its folder, or a dict, whose paths start from the current
            folder. A dict may leave out "name" and "spouts", and "python" may hold a function.
        inputs: The rows of spouts, by name: a list of values, tuples, dicts or dataclasses, or a
            frame of pandas, Polars or Arrow. Any other spout runs as it is, and before these.
        variables: Values for the topology's ${NAME}, as `--set` gives them.
        fields: The names of the columns of inputs that are empty, or are values or tuples.
        tables: Rows for `lookup` to find, as `{TABLE: {ROW: {"FAMILY:QUALIFIER": VALUE}}}`.
        expect_dead_letters: Only list them in `dead_letters`, and do not raise.
        now: The time on the topology's clock.
        parallel: Give bolts their `parallelism`, which leaves the order of tuples to chance.
        timeout: The seconds that the topology may go without taking input or settling.
        binary: The topohost program. By default it is that in TOPOHOST_BINARY, or else beside
            this interpreter, or else on PATH.

    Raises:
        TopologyError: The topology is wrong.
        DeadLettersError: A tuple could not be processed.
        RunError: The run failed, or could not be started.
    """
    __tracebackhide__ = True
    with begin(
        topology,
        inputs,
        variables,
        fields,
        tables,
        expect_dead_letters,
        now,
        parallel,
        timeout,
        binary,
    ) as test:
        return test.finish()


def start(
    topology: Topology,
    inputs: Mapping[str, Any] | None = None,
    *,
    variables: Mapping[str, object] | None = None,
    fields: Mapping[str, Sequence[str]] | None = None,
    tables: Tables | None = None,
    expect_dead_letters: bool = False,
    now: datetime.datetime = START,
    parallel: bool = False,
    timeout: float | None = 60,
    binary: str | os.PathLike[str] | None = None,
) -> Run:
    """Start a topology, process `inputs`, and return it for further steps.

    The parameters are those of `run`. To send to a spout only later, give it `[]`.

        with start("topology.json", {"clicks": []}) as test:
            test.send("clicks", [{"user": "ann"}])
            test.advance(minutes=30)
            assert test["sessions"] == [{"user": "ann", "clicks": 1}]
    """
    __tracebackhide__ = True
    test = begin(
        topology,
        inputs,
        variables,
        fields,
        tables,
        expect_dead_letters,
        now,
        parallel,
        timeout,
        binary,
    )
    try:
        test._ask({"command": "settle"})
    except BaseException:
        test.close()
        raise
    return test


def begin(
    topology: Topology,
    inputs: Mapping[str, Any] | None,
    variables: Mapping[str, object] | None,
    fields: Mapping[str, Sequence[str]] | None,
    tables: Tables | None,
    expect_dead_letters: bool,
    now: datetime.datetime,
    parallel: bool,
    timeout: float | None,
    binary: str | os.PathLike[str] | None,
) -> Run:
    """Process the first inputs, and leave the watermarks where they were."""
    __tracebackhide__ = True
    if inputs is not None and not isinstance(inputs, Mapping):
        raise TypeError('inputs go by the name of their spout, as in {"lines": rows}')
    inputs = inputs or {}
    named = {s: [f] if isinstance(f, str) else list(f) for s, f in (fields or {}).items()}
    if strays := named.keys() - inputs.keys():
        raise ValueError(f"there are fields for {min(strays)!r}, but there is no input for it")
    given = {spout: Input(spout, data, named.get(spout)) for spout, data in inputs.items()}
    if timeout is not None and not 0 < timeout < 1e9:
        raise ValueError(f"timeout is a number of seconds, or None for no limit, not {timeout}")
    program, test = find_binary(binary), Run(now, expect_dead_letters)
    try:
        test._host.launch(program)
        opening = {
            "command": "open",
            "version": PROTOCOL_VERSION,
            "codec": test._codec.name,
            "scratch": str(test._host.scratch),
            **locate(topology, given, test._host.scratch),
            "set": {name: spell(value) for name, value in (variables or {}).items()},
            "given": {spout: named.get(spout) or list(given[spout].columns) for spout in given},
            "now": test._now,
            "parallel": bool(parallel),
            "expect_dead_letters": bool(expect_dead_letters),
            "timeout": timeout or 0,
        }
        test._open(opening, cells_of(tables or {}), given.values(), named)
    except BaseException:
        test.close()
        raise
    return test


def spell(variable: object) -> str:
    return str(variable).lower() if isinstance(variable, bool) else str(variable)


def cells_of(tables: Tables) -> list[tuple[Any, ...]]:
    cells = []
    for table, rows in tables.items():
        for row, columns in rows.items():
            for column, value in columns.items():
                if ":" not in column:
                    raise ValueError(f"table {table!r}: write {column!r} as FAMILY:QUALIFIER")
                key = row if isinstance(row, bytes) else str(row)
                cells.append((table.removeprefix("default:"), key, column, value))
    return cells
