"""Turning what a function returns or yields into a tuple on one of its streams."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from topohost._api import Addressed, Position
from topohost._declare import DEFAULT_STREAM
from topohost._values import plain

SCALARS = frozenset({str, int, float, bool, list, dict})


def dataclass_values(item: Any, fields: Sequence[str]) -> tuple[Any, ...]:
    """Take a dataclass's attributes by name, or in order if the topology has renamed them all."""
    try:
        return tuple([getattr(item, field) for field in fields])
    except AttributeError:
        own = plain(item)
    if len(own) == len(fields) and own.keys().isdisjoint(fields):
        return tuple(own.values())
    if len(fields) == 1:
        return (own,)
    raise ValueError(
        f"it emitted a {type(item).__name__} with {list(own)}, but its fields are {fields}"
    )


class Outputs:
    def __init__(self, fields: dict[str, list[str]], is_predicate: bool) -> None:
        self.fields, self.is_predicate = fields, is_predicate

    def shape(self, item: Any) -> tuple[Any, ...] | None:
        """Return the values for the default stream, an Addressed, or None if there is no tuple."""
        if isinstance(item, Addressed):
            if len(item.values) != 1:
                return item
            return Addressed(item.stream, self.values(item.values[0], item.stream), item.task_id)
        if self.is_predicate:
            return () if item else None
        if item is None or not self.fields:
            return None
        return self.values(item, DEFAULT_STREAM)

    def values(self, item: Any, stream: str) -> tuple[Any, ...]:
        if isinstance(item, tuple):
            return item
        if type(item) is Position:
            raise TypeError('only a spout that resumes from a parameter "position" can report one')
        fields = self.fields.get(stream, ())
        if type(item) not in SCALARS and hasattr(type(item), "__dataclass_fields__"):
            return dataclass_values(item, fields)
        if len(fields) < 2 or not isinstance(item, dict):
            return (item,)
        if item.keys() != set(fields):
            raise ValueError(
                f"it emitted a dict with the keys {list(item)}, but its fields are {fields}"
            )
        return tuple(item[field] for field in fields)
