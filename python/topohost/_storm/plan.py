"""How a function fits into Storm's topology, from the handshake and the command's settings."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from topohost._api import Addressed, Reject
from topohost._declare import DEFAULT_STREAM, declaration_of
from topohost._describe import describe
from topohost._instance import Instance
from topohost._load import LoadError
from topohost._outputs import Outputs
from topohost._steps import printable, user_traceback
from topohost._storm.binder import NOT_KEPT, Binder

SETTINGS: dict[str, Any] = {"with": dict, "args": dict, "keep": (list, str)}
MAX_DEPTH = 100
NO_BATCHES = 'Storm sends one tuple at a time; run it in topohost, as a "python" component'


class Plan:
    def __init__(self, function: Callable[..., Any], context: dict[str, Any], text: str) -> None:
        description = describe(function)
        if description["timer"]:
            raise LoadError(f"its timer {NOT_KEPT}")
        if description["vectorised"] or any(p.get("frame") for p in description["parameters"]):
            raise LoadError(f"the function takes a batch, but {NO_BATCHES}")
        settings = parse_settings(text)
        options, self.instance = settings.get("with", {}), None
        if description["set_up"]:
            binding, options = split_options(description, options)
            self.instance = Instance(function, binding)
            function = self.instance.function
        self.function, self.declaration = function, declaration_of(function)
        self.declaration.streams = {s["name"]: s["fields"] for s in description["streams"]}
        self.binder = Binder(description["parameters"], options, settings.get("args", {}))
        self.inputs = inputs_in(context)
        """The fields of each input, by its component and stream."""
        if (role := self.declaration.role) == ("spout" if self.inputs else "bolt"):
            inputs = "inputs" if self.inputs else "no inputs"
            raise LoadError(f"the function is a {role}, but the component has {inputs}")
        self.kept = self.kept_fields(settings.get("keep", []))
        declared = context.get("stream->outputfields", self.declaration.streams)
        self.streams = {stream: self.own_fields(fields) for stream, fields in declared.items()}
        is_predicate = bool(self.kept) and not all(self.streams.values())
        self.outputs = Outputs({s: own for s, own in self.streams.items() if own}, is_predicate)

    def kept_fields(self, keep: str | list[str]) -> list[str]:
        if keep and not self.inputs:
            raise LoadError("a spout has no input fields to keep")
        kept = [keep] if isinstance(keep, str) else keep
        if keep == "*":
            emitted = {field for fields in self.declaration.streams.values() for field in fields}
            kept = [field for field in next(iter(self.inputs.values())) if field not in emitted]
        for fields in self.inputs.values():
            if not all(field in fields for field in kept):
                raise LoadError(f"it keeps {kept}, but its input's fields are {fields}")
        return kept

    def own_fields(self, fields: list[str]) -> list[str]:
        if fields[: len(self.kept)] != self.kept:
            raise LoadError(
                f"it keeps {self.kept}, so its declared fields must start with those, "
                f"unlike {fields}"
            )
        return fields[len(self.kept) :]

    def emit(self, item: Any, kept: Sequence[Any] = ()) -> dict[str, Any] | None:
        """Return the message for one result, if any. A wrong emit would end Storm's worker."""
        if (shape := self.outputs.shape(item)) is None:
            return None
        stream, values, task = shape if isinstance(shape, Addressed) else (DEFAULT_STREAM, shape, 0)
        if (fields := self.streams.get(stream)) is None:
            raise ValueError(
                f"it emitted on stream {stream!r}, but its streams are {list(self.streams)}"
            )
        if len(values) != len(fields):
            raise ValueError(
                f"it emitted {len(values)} value(s) for the {len(fields)} field(s) "
                + ", ".join(fields)
            )
        if type(task) is not int:
            raise TypeError(f"a task_id is a whole number, not {task!r}")
        for value in values:
            check_limits(value)
        message = {"command": "emit", "stream": stream, "tuple": [*kept, *values]}
        return {**message, "need_task_ids": False, **({"task": task} if task else {})}


def split_options(
    description: dict[str, Any], options: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the binding for a class's constructor, and the options that are for its calls."""
    parameters = description["set_up"]["parameters"]
    own, calling = ({p["name"] for p in side} for side in (parameters, description["parameters"]))
    if any(p["kind"] == "rest_by_name" for p in parameters):
        own |= options.keys() - calling
    binder = Binder(parameters, {name: options[name] for name in options if name in own}, {})
    return binder.bind([]), {n: v for n, v in options.items() if n in calling or n not in own}


def parse_settings(text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text)
    except ValueError:
        settings = None
    if not isinstance(settings, dict) or not all(
        isinstance(value, SETTINGS.get(key, ())) for key, value in settings.items()
    ):
        example = '{"with": {}, "args": {}, "keep": []}'
        raise LoadError(f"the settings are JSON such as {example}, not {text}")
    return settings


def inputs_in(context: dict[str, Any]) -> dict[tuple[str, str], list[str]]:
    inputs = {}
    for source, streams in (context.get("source->stream->grouping") or {}).items():
        for stream in streams:
            fields = context.get("source->stream->fields", {}).get(source, {}).get(stream)
            if fields is None:
                raise LoadError(f"the host does not name the fields of {source}/{stream}")
            inputs[source, stream] = fields
    return inputs


def check_limits(value: Any, depth: int = 0) -> None:
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise OverflowError("a tuple cannot hold a whole number beyond 64 bits")
    if isinstance(value, (list, tuple, dict)):
        if depth == MAX_DEPTH:
            raise ValueError(f"lists and maps are nested more than {MAX_DEPTH} deep")
        for item in value.values() if isinstance(value, dict) else value:
            check_limits(item, depth + 1)


def results(result: Any) -> Iterator[Any]:
    return result if isinstance(result, Iterator) else iter([result])


def report(error: Exception, what: str) -> dict[str, Any]:
    why = str(error) if isinstance(error, Reject) else user_traceback(error)
    return {"command": "error", "msg": printable(f"{what}: {why}")}
