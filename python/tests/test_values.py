import dataclasses
import datetime
import decimal
import enum
import subprocess
import sys
import uuid
from collections.abc import Iterator

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from topohost import _codec
from topohost._describe import describe
from topohost._outputs import Outputs


@dataclasses.dataclass
class Score:
    user: str
    score: object


class Day(enum.Enum):
    FIRST = datetime.date(2024, 1, 1)


@pytest.mark.parametrize("codec", [_codec.Msgpack(), _codec.Json()], ids=lambda codec: codec.name)
@pytest.mark.parametrize(
    ("value", "arrives"),
    [
        (np.int64(-3), -3),
        (np.uint8(3), 3),
        (np.float64(0.1), 0.1),
        (np.float32(0.5), 0.5),
        (np.longdouble(0.5), 0.5),
        (np.True_, True),
        (np.str_("fig"), "fig"),
        (np.array(2), 2),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        (np.datetime64("2024-05-01T08:00:00.5", "ns"), "2024-05-01T08:00:00.500000"),
        (np.array(["2024-05-01", "NaT"], "datetime64[D]"), ["2024-05-01", None]),
        (np.timedelta64(1_500_000_000, "ns"), 1.5),
        (pd.Timestamp("2024-05-01 08:00", tz="UTC"), "2024-05-01T08:00:00+00:00"),
        (pd.Timedelta(minutes=1), 60.0),
        (pd.NaT, None),
        (pd.NA, None),
        (pd.Series([1.5, None]), [1.5, None]),
        (pl.Series([1, None]), [1, None]),
        (pa.array(["a", None]), ["a", None]),
        (pa.scalar(datetime.date(2024, 5, 1)), "2024-05-01"),
        (decimal.Decimal("12.50"), "12.50"),
        (decimal.Decimal("1E-8"), "0.00000001"),
        (decimal.Decimal("1E+999999"), "1E+999999"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (Day.FIRST, "2024-01-01"),
        ([Score("ann", np.int32(1))], [{"user": "ann", "score": 1}]),
    ],
    ids=repr,
)
def test_what_a_value_arrives_as(codec, value, arrives):
    assert repr(codec.decode(codec.encoder()((value,)))) == repr([arrives])


def test_json_refuses_a_key_that_is_not_text_inside_a_dataclass():
    with pytest.raises(TypeError, match="map key 1"):
        _codec.Json().encoder()((Score("ann", {1: 2}),))


@pytest.mark.parametrize(
    ("fields", "values"),
    [
        (["score", "user"], (1, "ann")),
        (["score"], (1,)),
        (["who", "points"], ("ann", 1)),
        (["all"], ({"user": "ann", "score": 1},)),
    ],
)
def test_a_dataclass_gives_the_fields(fields, values):
    assert Outputs({"default": fields}, False).shape(Score("ann", 1)) == values


def test_a_dataclass_with_other_fields_is_refused():
    with pytest.raises(ValueError, match="it emitted a Score with"):
        Outputs({"default": ["user", "points"]}, False).shape(Score("ann", 1))


@pytest.mark.parametrize("annotation", [Score, Score | None, Iterator[Score], "Score"])
def test_a_dataclass_that_is_returned_names_the_outputs(annotation):
    def function() -> annotation: ...

    assert describe(function)["streams"] == [{"name": "default", "fields": ["user", "score"]}]


def test_serving_a_plain_function_imports_no_large_library():
    code = "import sys, topohost._serve; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "topohost._bolt" in loaded
    assert not {"asyncio", "logging", "dataclasses", "numpy", "pandas", "polars"} & set(loaded)
