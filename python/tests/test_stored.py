from __future__ import annotations

import enum
from collections import Counter, OrderedDict, defaultdict, deque
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import topohost
from topohost import _codec, _stored


def through_store(state: dict[Any, Any], name: str) -> Any:
    codec = _codec.choose([name])
    return _stored.load(codec.decode(_stored.encoder(codec)(state)))


@pytest.mark.parametrize("codec", ["msgpack", "json"])
@pytest.mark.parametrize(
    "value",
    [
        [None, True, 1, 1.0, "梨", float("inf"), {"a": []}],
        (1, (2, [3])),
        {(1, 2)},
        frozenset({"a"}),
        {1: "a", "1": "b", None: 0},
        {(1, "a"): date(2024, 2, 29)},
        Counter({"a": 2, 3: 1}),
        OrderedDict(b=1, a=2),
        defaultdict(set, a={1}),
        deque([1, 2], maxlen=2),
        datetime(2024, 5, 1, 10, 0, 0, 5),
        datetime(2024, 5, 1, tzinfo=timezone(timedelta(hours=2))),
        datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Oslo")),
        [time(10, 30), timedelta(days=-1, microseconds=1), Decimal("1.10")],
        [*range(20), 2**70, -(2**70)],
        b"\xff",
        [np.float64(0.1), np.float32(0.1), np.int64(-1), np.bool_(True), np.str_("梨")],
        {np.int64(1): np.datetime64("2024-05-01T10:00:00.000000001")},
        [np.arange(6.0).reshape(2, 3).T, np.array([]), np.array(["a", "bc"])],
        [pd.Timestamp("2024-05-01 10:00:00.000000001"), pd.Timedelta(seconds=1.5)],
        pd.Timestamp("2024-05-01 10:00", tz=ZoneInfo("Europe/Oslo")),
        pd.Timestamp("2024-05-01 10:00+02:00"),
        {"$set": [1]},
        [{"$set": [1]}, {"$set"}],
    ],
    ids=repr,
)
def test_state_comes_back_the_same(value: Any, codec: str) -> None:
    assert repr(through_store({"v": value}, codec)) == repr({"v": value})


class Level(enum.IntEnum):
    LOW = 1


@pytest.mark.parametrize("codec", ["msgpack", "json"])
@pytest.mark.parametrize(
    ("value", "why"),
    [(object(), "of type object"), (Level.LOW, "Level"), (defaultdict(lambda: 1), "defaultdict")],
)
def test_other_values_are_named(value: Any, why: str, codec: str) -> None:
    with pytest.raises(TypeError, match=rf"state\['a'\]\[1\] cannot be stored: .*{why}"):
        through_store({"n": 1, "a": [0, value]}, codec)


def test_a_timer_works_without_a_host() -> None:
    timer = topohost.Timer(datetime(2024, 5, 1, 10))
    timer.after(minutes=30)
    assert timer.due == datetime(2024, 5, 1, 10, 30, tzinfo=timezone.utc)
    timer.cancel()
    assert timer.due is None
