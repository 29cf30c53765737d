"""The shapes that a vectorised function can take and give, with this file as its host."""

import datetime
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.typing import NDArray

import topohost
from topohost._describe import describe
from topohost._vectorised import VectorRunner
from topohost._wire import Wire


class Host:
    """Stands in for the pipes, and sends one batch."""

    def __init__(self, function, outputs, keep=False, **columns):
        self.messages, self.input = [], io.BytesIO()
        parameters = describe(function)["parameters"]
        frame = next((p for p in parameters if p.get("frame")), None)
        if frame:
            parameters = frame["columns"] or [{"name": name, "type": ""} for name in columns]
        streams = outputs if isinstance(outputs, dict) else {"default": outputs}
        binding = {"columns": [{**p, "rest": False} for p in parameters], "options": []}
        opening = {
            "inputs": [{**binding, "vectorised": True, "frame": frame and frame["name"]}],
            "streams": [{"name": s, "fields": fields} for s, fields in streams.items() if fields],
            "predicate": keep and not outputs,
            "has_kept": keep,
            "attempts": 3,
        }
        wire = Wire(self, {"codecs": ["json"], "max_message": 1 << 20})
        runner = VectorRunner(wire, function, opening)
        message = {"input": 0, "columns": list(columns.values())}
        runner.frame = json.dumps(message).encode()
        runner.process(json.loads(runner.frame))
        wire.flush()
        self.steps = [step for message in self.messages for step in message.get("steps", ())]
        self.log = "\n".join(message.get("msg", "") for message in self.messages)

    def send(self, _handshake): ...

    def write(self, data):
        self.messages.append(json.loads(data[4:]))

    def emits(self):
        """Return the tuples of each step, or its failure."""
        return [
            [] if step is None else [step] if isinstance(step, list) else next(iter(step.values()))
            for step in self.steps
        ]


def taking(annotation, body, **declared):
    def function(x: annotation):
        return body(x)

    return topohost.bolt(**declared)(function)


@pytest.mark.parametrize(
    ("annotation", "body"),
    [
        (list[int], lambda x: [2 * n for n in x]),
        (list[int], lambda x: (2 * n for n in x)),
        (np.ndarray, lambda x: 2 * x),
        (NDArray[np.int32], lambda x: (2 * x).reshape(-1, 1)),
        (pd.Series, lambda x: x.sort_values(ascending=False) * 2),
        (pl.Series, lambda x: x * 2),
        (pa.Array, lambda x: pc.multiply(x, 2)),
        (pd.DataFrame, lambda df: df.assign(y=df.x * 2)),
        (pd.DataFrame, lambda df: {"y": df.x * 2}),
        (pl.DataFrame, lambda df: df.select(renamed=pl.col("x") * 2)),
        (pl.LazyFrame, lambda df: df.with_columns(y=pl.col("x") * 2)),
        (pa.Table, lambda table: table.append_column("y", pc.multiply(table["x"], 2))),
        (pa.RecordBatch, lambda batch: pc.multiply(batch["x"], 2)),
        ("pandas.DataFrame", lambda df: df.x * 2),
    ],
)
def test_each_container_is_taken_and_given(annotation, body):
    assert Host(taking(annotation, body), ["y"], True, x=[1, 2, 3]).emits() == [[[2]], [[4]], [[6]]]


@pytest.mark.parametrize(
    "body",
    [
        lambda x: (x, 7),
        lambda x: {"b": 7, "a": x},
        lambda x: np.column_stack([x, [7, 7]]),
        lambda x: [(n, 7) for n in x],
        lambda x: [{"a": n, "b": 7} for n in x],
    ],
)
def test_each_way_to_give_several_fields(body):
    assert Host(taking(np.ndarray, body), ["a", "b"], x=[1, 2]).emits() == [[[1, 7]], [[2, 7]]]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.Table])
@pytest.mark.parametrize("values", [[1, None], [0.5, None], ["a", None], [True, None], [None]])
def test_nulls_pass_through_a_frame_and_change_nothing_else(frame, values):
    emits = Host(taking(frame, lambda df: df), ["x"], x=values).emits()
    assert repr(emits) == repr([[[value]] for value in values])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.Table])
def test_a_column_of_times_is_in_utc(frame):
    function = taking(frame, lambda df: df, columns={"x": datetime.datetime | None})
    emits = Host(function, ["x"], x=["2024-05-01T08:00:00.000000+02:00", None]).emits()
    assert emits == [[["2024-05-01T06:00:00+00:00"]], [[None]]]


@pytest.mark.parametrize(
    "values", [[[1], [2.5]], [[1, 2.5]], [{"a": [1]}, {"a": [2.5]}], [[1], ["a"]], [["a"], None]]
)
def test_polars_does_not_cut_lists_to_the_type_of_the_first(values):
    emits = Host(taking(pl.DataFrame, lambda df: df), ["x"], x=values).emits()
    assert emits == [[[value]] for value in values]


def test_an_array_of_whole_numbers_refuses_what_it_would_change():
    emits = Host(taking(NDArray[np.int8], lambda x: x), ["y"], x=[1, 1.5, None, 300]).emits()
    assert emits[0] == [[1]]
    assert emits[1:] == [f"ValueError: an array of int8 cannot hold {v}" for v in (1.5, None, 300)]


@pytest.mark.parametrize(
    ("annotation", "body"),
    [
        (np.ndarray, lambda x: x > 1),
        (pd.DataFrame, lambda df: df.x > 1),
        (pd.DataFrame, lambda df: df[df.x > 1]),
        (pl.DataFrame, lambda df: df["x"] > 1),
    ],
)
def test_a_filter_gives_a_mask_or_its_rows(annotation, body):
    host = Host(taking(annotation, body), [], True, x=[2, 1, 3])
    assert (host.emits(), host.log.strip()) == ([[[]], [], [[]]], "")


def test_a_filter_does_not_drop_new_columns_silently():
    (failure,) = Host(taking(pd.DataFrame, lambda df: df.assign(y=1)), [], True, x=[1]).emits()
    assert "the new columns ['y'] would be lost" in failure


def test_a_null_is_nan_in_an_array_and_a_null_again_after():
    emits = Host(taking(np.ndarray, lambda x: x * 2), ["y"], x=[0.5, None]).emits()
    assert emits == [[[1.0]], [[None]]]


def test_the_index_of_pandas_ties_more_or_fewer_rows_to_their_inputs():
    function = taking(pd.DataFrame, lambda df: df.x.str.split().explode().dropna())
    emits = Host(function, ["word"], True, x=["a b", "", "c"]).emits()
    assert emits == [[["a"], ["b"]], [], [["c"]]]


def test_other_frames_go_a_row_at_a_time_if_kept_fields_need_it():
    function = taking(pl.DataFrame, lambda df: df.filter(pl.col("x") > 1))
    host = Host(function, ["x"], True, x=[2, 1, 3])
    assert host.emits() == [[[2]], [], [[3]]]
    assert "one row at a time" in host.log
    shared = {"command": "steps", "shared": 3, "steps": [{"emit": [[2], [3]]}]}
    assert Host(function, ["x"], x=[2, 1, 3]).messages == [shared]


KEYS = [5, 3, 9, 0, 7, 1, 8, 2]
TENS = {"x": [*range(10)], "y": [*range(0, 100, 10)]}


def joined(df):
    return pl.DataFrame(TENS).join(df, on="x", maintain_order="left")


@pytest.mark.parametrize("keys", [KEYS, KEYS[:2]])
@pytest.mark.parametrize(
    ("annotation", "body"),
    [
        (pd.DataFrame, lambda df: df.assign(y=df.x * 10).sort_values("y").reset_index(drop=True)),
        (pd.DataFrame, lambda df: pd.DataFrame(TENS).merge(df)),
        (pd.DataFrame, lambda df: df.groupby("x").x.sum() * 10),
        (pd.DataFrame, lambda df: df.sort_values("x").x.to_numpy() * 10),
        (pl.DataFrame, lambda df: joined(df).select("y")),
        (pl.LazyFrame, lambda df: df.group_by("x").agg(y=pl.col("x").sum() * 10).sort("y")),
        (pl.Series, lambda x: x.sort() * 10),
        (pa.Table, lambda table: table.join(pa.table(TENS), "x").sort_by("y")),
    ],
)
def test_rows_that_were_moved_do_not_get_the_kept_fields_of_others(annotation, body, keys):
    body.__annotations__ = {body.__code__.co_varnames[0]: annotation}
    host = Host(body, ["y"], True, x=keys)
    assert host.emits() == [[[10 * key]] for key in keys]
    assert ("depend on the order of its rows" in host.log) == (keys is KEYS)


@pytest.mark.parametrize(
    ("body", "calls"),
    [
        (lambda df: pd.DataFrame({"y": [int("".join([str(x), "0"])) for x in df.x]}), 1),
        (lambda df: df.merge(pd.DataFrame(TENS), how="left"), 1),
        (lambda df: df.merge(pd.DataFrame(TENS), how="left")[["y"]], 2),
        (lambda df: df.assign(y=df.x * 10).sort_values("y").reset_index(), 1),
        (lambda df: df.groupby("x").x.apply(lambda x: x * 10), 1),
    ],
)
def test_rows_that_can_be_traced_stay_in_one_batch(body, calls):
    given = []

    class Bolt:
        helper = staticmethod(body)

        def __call__(self, df: pd.DataFrame):
            given.append(len(df))
            return self.helper(df)

    assert Host(Bolt(), ["y"], True, x=KEYS).emits() == [[[10 * key]] for key in KEYS]
    assert given == [len(KEYS)] * calls


def test_a_list_of_another_length_is_not_halved_until_it_happens_to_fit():
    function = taking(list[str], lambda x: [word for line in x for word in line.split()])
    emits = Host(function, ["word"], True, x=["a b", "", "c d", "e"]).emits()
    assert emits == [[["a"], ["b"]], [], [["c"], ["d"]], [["e"]]]


@pytest.mark.parametrize(
    ("frame", "body"),
    [
        (pd.DataFrame, lambda df: df.x.str.upper()),
        (pl.DataFrame, lambda df: df["x"].str.to_uppercase()),
        (pa.Table, lambda table: pc.utf8_upper(table["x"])),
    ],
)
def test_a_column_of_only_nulls_has_its_declared_or_its_last_type(frame, body):
    declared = taking(frame, body, columns={"x": str | None})
    assert Host(declared, ["y"], x=[None]).emits() == [[[None]]]
    singly = taking(frame, lambda df: body(df) if len(df) == 1 else 1 / 0)
    assert Host(singly, ["y"], x=["a", None]).emits() == [[["A"]], [[None]]]


@pytest.mark.parametrize("empty", [pd.DataFrame([]), pl.LazyFrame([]), pa.table({})])
def test_a_frame_with_no_rows_needs_no_columns(empty):
    assert Host(taking(pd.DataFrame, lambda _: empty), ["y"], True, x=[1, 2]).emits() == [[], []]


def test_a_generator_gives_frames_to_named_streams():
    def split(df: pd.DataFrame):
        yield df[df.x > 1]
        yield topohost.to("low", df[df.x <= 1])

    low = {"stream": "low", "task": 0, "tuple": [1]}
    assert Host(split, {"default": ["x"], "low": ["x"]}, True, x=[1, 2]).emits() == [[low], [[2]]]


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (lambda x: x.sum(), "it must return columns"),
        (lambda x: x[1:], 'it gave 0 row(s) for 1, but "keep" needs one for each'),
        (lambda x: (x, x), "it gave 2 column(s) for the field(s) y"),
        (lambda x: {"a": x, "b": x}, "it gave the columns ['a', 'b'], but its fields are ['y']"),
        (lambda x: topohost.to("lost", x), "it emitted on stream 'lost'"),
    ],
)
def test_a_wrong_result_says_what_is_wrong(body, says):
    emits = Host(taking(np.ndarray, body), ["y"], True, x=[1, 2]).emits()
    assert [says in failure for failure in emits] == [True, True]


def test_a_function_that_can_take_only_one_row_is_pointed_out():
    host = Host(taking(np.ndarray, lambda x: x if x > 0 else -x), ["y"], x=[1, -2])
    assert host.emits() == [[[1]], [[2]]]
    assert "its rows did not when tried apart" in host.log
    assert "truth value of an array" in host.log


def test_a_field_that_holds_a_list_is_one_tuples_own():
    def size(x: list[int]):
        return None if x is None else len(x)

    assert Host(size, ["n"], x=[None, [5, 6], []]).emits() == [[], [[2]], [[0]]]
    sizes = taking(list[list[int]], lambda x: [len(one) for one in x])
    assert Host(sizes, ["n"], x=[[5, 6], []]).emits() == [[[2]], [[0]]]
    matrix = taking(np.ndarray, lambda x: x.sum(axis=1), batch=True)
    assert Host(matrix, ["n"], x=[[5, 6], [1, 1]]).emits() == [[[11]], [[2]]]


@pytest.mark.parametrize(("bad", "most_rows"), [({700}, 3 * 1024 + 3), (range(1024), 14 * 1024)])
def test_bad_rows_are_found_by_halves_and_see_no_changes(bad, most_rows):
    given = []

    def check(x: list[int]):
        given.append(len(x))
        if any(n in bad for n in x):
            x.clear()
            raise ValueError("bad")
        return x

    emits = Host(check, ["y"], x=list(range(1024))).emits()
    assert emits == ["ValueError: bad" if n in bad else [[n]] for n in range(1024)]
    assert sum(given) <= most_rows
