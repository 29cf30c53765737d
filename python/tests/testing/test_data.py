import collections
import dataclasses
import io
import sys
from datetime import datetime

import pytest

from topohost import testing

TWO = {"spouts": {"in": {"outputs": ["user", "n"]}}}
ROWS = [{"user": "ann", "n": 1}, {"user": "bob", "n": None}]


@dataclasses.dataclass
class Row:
    n: int | None
    user: str


@pytest.fixture(params=["msgpack", "json"])
def codec(request, monkeypatch):
    if request.param == "json":
        monkeypatch.setitem(sys.modules, "msgpack", None)


def test_rows_of_every_kind(codec):
    named = collections.namedtuple("named", "n user")
    kinds = [
        [("ann", 1), ["bob", None]],
        [{"n": 1, "user": "ann"}, {"user": "bob"}],
        [Row(1, "ann"), named(None, "bob")],
        {"User": ("ann", "bob"), "n": [1, None], "unused": range(2)},
        (row for row in ROWS),
    ]
    with testing.start(TWO, {"in": []}) as test:
        for data in kinds:
            test.send("in", data)
    assert test["in"] == ROWS * len(kinds)


def test_wrong_rows_are_named_and_the_run_goes_on(codec):
    wrong = {
        "is a str": "ann",
        "put it in a list": {"user": "ann", "n": 1},
        "row 2 of 'in' has 1 value,": [("ann", 1), "bob"],
        r"lacks \['user'\] and has \['usr'\]": [{"usr": "ann", "n": 1}],
        "row 2 of 'in' is a tuple": [ROWS[0], ("bob", 2)],
        "row 2 of 'in': .* type object": [("ann", 1), ("bob", object())],
    }
    with testing.start(TWO, {"in": ROWS}) as test:
        for message, data in wrong.items():
            with pytest.raises((TypeError, ValueError), match=message):
                test.send("in", data)
        with pytest.raises(KeyError, match="Did you mean 'in'"):
            test["inn"]
    assert test["in"] == ROWS


def test_pandas_and_numpy():
    pd, np = pytest.importorskip("pandas"), pytest.importorskip("numpy")
    frame = pd.DataFrame(
        {
            "f": np.array([1.5, np.nan], dtype="float32"),
            "i": pd.array([2**60, None], dtype="Int64"),
            "t": pd.to_datetime(["2024-03-01 08:00", None], utc=True),
            "s": pd.Categorical(["a", None]),
            "v": [np.arange(2), np.datetime64("2024-03-01T08:00", "ns")],
        },
        index=pd.Index([7, 8], name="id"),
    )
    result = testing.run({}, {"in": frame, "array": np.arange(2)})
    assert result["in"] == [
        {"id": 7, "f": 1.5, "i": 2**60, "t": "2024-03-01T08:00:00+00:00", "s": "a", "v": [0, 1]},
        {"id": 8, "f": None, "i": None, "t": None, "s": None, "v": "2024-03-01T08:00:00"},
    ]
    pd.testing.assert_frame_equal(result.frame("array"), pd.DataFrame({"value": [0, 1]}))
    assert testing.run({}, {"in": frame["s"]})["in"] == [{"s": "a"}, {"s": None}]
    assert testing.run(TWO, {"in": pd.DataFrame([("ann", 1), ("bob", None)])})["in"] == ROWS


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_polars_and_arrow(library):
    module = pytest.importorskip(library)
    make = module.DataFrame if library == "polars" else module.table
    given = make({"n": [1, None], "at": [datetime(2024, 3, 1), None]})
    result = testing.run({}, {"in": given, "empty": given[:0]})
    want = make({"n": [1, None], "at": ["2024-03-01T00:00:00", None]})
    assert result.frame("in", library=library).equals(want)
    assert result.frame("empty", library=library).shape == (0, 2)


def test_a_frame_stands_for_files_that_are_not_there():
    pd = pytest.importorskip("pandas")
    topology = {
        "spouts": {"orders": {"use": "files", "with": {"path": "absent/*.csv"}}},
        "bolts": {
            "total": {
                "use": "aggregate",
                "inputs": ["orders"],
                "with": {"emit": "final", "results": {"total": {"sum": "unit_price"}}},
            }
        },
    }
    orders = pd.read_csv(io.StringIO("Unit Price,shop\n2.5,north\n4,south\n"))
    assert testing.run(topology, {"orders": orders})["total"] == [{"total": 6.5}]
    with pytest.raises(testing.TopologyError, match="fields="):
        testing.run(topology, {"orders": []})


def test_more_than_any_pipe_holds(codec, capsys):
    def shout(text):
        print(text)
        return text.upper()

    texts = [f"line {n:060}" for n in range(20_000)]
    topology = {"bolts": {"shout": {"python": shout, "outputs": ["text"], "inputs": ["in"]}}}
    result = testing.run(topology, {"in": texts})
    assert [row["text"] for row in result["shout"]] == [text.upper() for text in texts]
    assert capsys.readouterr().err.count(": line 0") == len(texts)
