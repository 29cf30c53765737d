"""State as the host stores it.

State that the encoding carries unchanged is stored as it is. Any other is stored as
["python", STATE], in which a dict with one key that starts with "$" spells a value
of another type: {"$set": [1, 2]}. Loading it runs no code that the data names.
"""

from __future__ import annotations

import base64
import datetime
import decimal
import importlib
import operator
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection
from typing import Any

from topohost._codec import Codec

LANGUAGE = "python"
MAX_DEPTH = 30  # Each level can take three of the 100 that the host allows.
SIMPLE = frozenset({str, float, bool, type(None)})
INTEGERS = range(-(2**63), 2**64)
FACTORIES: dict[Any, str | None] = {
    None: None,
    **{kind: kind.__name__ for kind in (bool, int, float, str, list, set, dict, Counter, deque)},
}


class Unstorable(TypeError):
    """A value in the state would not come back as it is."""

    def __init__(self, what: str) -> None:
        self.what, self.path = what, ""

    def __str__(self) -> str:
        return f"state{self.path} cannot be stored: it is {self.what}"


def encoder(codec: Codec) -> Callable[[dict[Any, Any]], bytes]:
    """Return a function that encodes state, for use by one thread."""
    exactly, encode = codec.exact_encoder(), codec.encoder()

    def encode_state(state: dict[Any, Any]) -> bytes:
        if exactly:
            try:
                return exactly(state)
            except (TypeError, ValueError, OverflowError, RecursionError):
                pass
        return encode(dump(state))

    return encode_state


def dump(state: dict[Any, Any]) -> Any:
    spelt = spell(state, 0)
    return state if spelt is state else [LANGUAGE, spelt]


def load(stored: Any) -> Any:
    if type(stored) is dict:
        return stored
    if stored[0] != LANGUAGE:
        raise ValueError(f"the state was stored by {stored[0]}; reset it with topohost state")
    return revive(stored[1])


def spell(value: Any, depth: int) -> Any:
    """Return plain data for `value`, which is `value` itself if it is plain in any encoding."""
    kind = type(value)
    if kind in SIMPLE or (kind is int and value in INTEGERS):
        return value
    if depth == MAX_DEPTH:
        raise Unstorable(f"nested more than {MAX_DEPTH} deep, or inside itself")
    if kind is list:
        return spell_items(value, depth + 1)
    if kind is dict:
        return spell_dict(value, depth + 1)
    if kind is bytearray:  # msgpack cannot tell it from bytes.
        return spell(bytes(value), depth)
    if kind not in SPELLERS:
        if (spelt := spell_foreign(value)) is not None:
            return spelt
        name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
        if hasattr(kind, "__dataclass_fields__"):
            raise Unstorable(f"a {kind.__name__}; store dataclasses.asdict() of it")
        raise Unstorable(f"of type {name}; use numbers, text, times, lists, sets and dicts")
    return {f"${kind.__name__}": SPELLERS[kind](value, depth + 1)}


def spell_foreign(value: Any) -> Any:
    """Spell what arithmetic with NumPy and pandas gives, or return None."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if numpy and (isinstance(value, numpy.generic) or type(value) is numpy.ndarray):
        if value.dtype.kind not in "biufcmMU" or not value.dtype.itemsize:
            return None
        shape = None if isinstance(value, numpy.generic) else list(value.shape)
        return {"$numpy": [value.dtype.str, shape, base64.b64encode(value.tobytes()).decode()]}
    if pandas and type(value) is pandas.Timestamp:
        zone = value.tzinfo and spell_time(value.to_pydatetime(warn=False), 0)
        return {"$Timestamp": [spell_foreign(value.to_datetime64()), zone]}
    if pandas and type(value) is pandas.Timedelta:
        return {"$Timedelta": spell_foreign(value.to_timedelta64())}
    return None


def revive_numpy(spelt: Any) -> Any:
    dtype, shape, data = spelt
    array = importlib.import_module("numpy").frombuffer(bytearray(base64.b64decode(data)), dtype)
    return array[0] if shape is None else array.reshape(shape)


def revive_timestamp(spelt: Any) -> Any:
    time = importlib.import_module("pandas").Timestamp(spelt[0])
    zone = spelt[1] and revive_time(datetime.datetime, spelt[1]).tzinfo
    return time.tz_localize("UTC").tz_convert(zone) if zone else time


def are_plain(items: Collection[Any]) -> bool:
    """Tell the commonest large collections without a call for each item."""
    kinds = set(map(type, items))
    return kinds <= SIMPLE or (kinds == {int} and min(items) in INTEGERS and max(items) in INTEGERS)


def spell_items(items: list[Any], depth: int, names: Collection[Any] = ()) -> list[Any]:
    if len(items) > 8 and are_plain(items):
        return items
    spelt: list[Any] = []
    try:
        for item in items:
            spelt.append(item if type(item) in SIMPLE else spell(item, depth))
    except Unstorable as error:
        error.path = f"[{list(names)[len(spelt)] if names else len(spelt)!r}]{error.path}"
        raise
    return items if all(map(operator.is_, items, spelt)) else spelt


def spell_dict(mapping: dict[Any, Any], depth: int) -> Any:
    spelt = spell_items(values := list(mapping.values()), depth, mapping)
    if set(map(type, mapping)) - {str} or is_tagged(mapping):
        return {"$dict": [spell_items(list(mapping), depth), spelt]}
    return mapping if spelt is values else dict(zip(mapping, spelt, strict=True))


def is_tagged(mapping: dict[Any, Any]) -> bool:
    return len(mapping) == 1 and next(iter(mapping)).startswith("$")


def spell_defaultdict(value: defaultdict[Any, Any], depth: int) -> Any:
    if value.default_factory not in FACTORIES:
        raise Unstorable("a defaultdict whose default is not a type such as int, list or set")
    return [FACTORIES[value.default_factory], spell_dict(dict(value), depth)]


def spell_time(value: datetime.datetime | datetime.time, _: int) -> Any:
    zone = value.tzinfo
    if zone is not None and type(zone) is not datetime.timezone:
        import zoneinfo

        if type(zone) is not zoneinfo.ZoneInfo or zone.key is None:
            raise Unstorable(f"a time in {zone!r}; use datetime.timezone or zoneinfo.ZoneInfo")
        return [value.isoformat(), zone.key, value.fold]
    return [value.isoformat(), None, 1] if value.fold else value.isoformat()


def revive_time(kind: Any, spelt: Any) -> Any:
    if type(spelt) is str:
        return kind.fromisoformat(spelt)
    import zoneinfo

    value = kind.fromisoformat(spelt[0]).replace(fold=spelt[2])
    return value.replace(tzinfo=zoneinfo.ZoneInfo(spelt[1])) if spelt[1] else value


def revive(spelt: Any) -> Any:
    if type(spelt) is list:
        return [revive(item) for item in spelt]
    if type(spelt) is not dict:
        return spelt
    revived = {key: revive(item) for key, item in spelt.items()}
    return REVIVERS[next(iter(spelt))](*revived.values()) if is_tagged(spelt) else revived


SPELLERS: dict[type, Callable[[Any, int], Any]] = {
    **dict.fromkeys((tuple, set, frozenset), lambda value, depth: spell_items(list(value), depth)),
    **dict.fromkeys((Counter, OrderedDict), lambda value, depth: spell_dict(dict(value), depth)),
    defaultdict: spell_defaultdict,
    deque: lambda value, depth: [spell_items(list(value), depth), value.maxlen],
    datetime.datetime: spell_time,
    datetime.time: spell_time,
    datetime.date: lambda value, _: value.isoformat(),
    datetime.timedelta: lambda value, _: [value.days, value.seconds, value.microseconds],
    decimal.Decimal: lambda value, _: str(value),
    int: lambda value, _: hex(value),
    bytes: lambda value, _: base64.b64encode(value).decode(),
}
FACTORIES_BY_NAME = {name: factory for factory, name in FACTORIES.items()}
REVIVERS: dict[str, Callable[[Any], Any]] = {
    **{f"${kind.__name__}": kind for kind in (tuple, set, frozenset, Counter, OrderedDict)},
    "$dict": lambda spelt: dict(zip(*spelt, strict=True)),
    "$defaultdict": lambda spelt: defaultdict(FACTORIES_BY_NAME[spelt[0]], spelt[1]),
    "$deque": lambda spelt: deque(*spelt),
    "$datetime": lambda spelt: revive_time(datetime.datetime, spelt),
    "$time": lambda spelt: revive_time(datetime.time, spelt),
    "$date": datetime.date.fromisoformat,
    "$timedelta": lambda spelt: datetime.timedelta(*spelt),
    "$Decimal": decimal.Decimal,
    "$int": lambda spelt: int(spelt, 16),
    "$bytes": base64.b64decode,
    "$numpy": revive_numpy,
    "$Timestamp": revive_timestamp,
    "$Timedelta": lambda spelt: importlib.import_module("pandas").Timedelta(spelt),
}
