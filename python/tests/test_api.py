import datetime
from typing import Annotated, Optional

import pytest

import topohost
from topohost._describe import describe


def test_decorated_functions_stay_ordinary():
    @topohost.bolt(emits=["twice"])
    def double(n):
        return 2 * n

    @topohost.tick(double, seconds=5)
    def report():
        return topohost.context().parallelism

    assert (double(4), report()) == (8, 1)
    assert describe(double)["tick_seconds"] == 5


@pytest.mark.parametrize(
    ("emits", "streams"),
    [
        ("word", {"default": ["word"]}),
        (("a", "b"), {"default": ["a", "b"]}),
        ({"odd": "n", "default": ["a"]}, {"odd": ["n"], "default": ["a"]}),
        ([], {}),
    ],
)
def test_each_way_to_name_the_outputs(emits, streams):
    described = describe(topohost.bolt(emits=emits)(lambda line: None))
    assert {s["name"]: s["fields"] for s in described["streams"]} == streams


def test_a_mistaken_decorator_says_what_to_write():
    with pytest.raises(TypeError, match=r"@topohost.bolt\(emits=\['word'\]\)"):
        topohost.bolt(["word"])
    with pytest.raises(TypeError, match="not 3"):
        topohost.spout(emits=[3])


@pytest.mark.parametrize(
    ("annotation", "converted_to", "optional"),
    [
        (int, "int", False),
        (float | None, "float", True),
        (Optional[bool], "bool", True),  # noqa: UP045
        (Annotated[int, "note"], "int", False),
        ("datetime.datetime | None", "time", True),
        (str | None, "", True),
        (int | str, "", False),
        (list[int], "[int]", False),
        (list[datetime.datetime | None] | None, "[time?]", True),
        (list[str], "", False),
        ("ImportedOnlyForTypeCheckers", "", False),
    ],
)
def test_what_annotations_ask_for(annotation, converted_to, optional):
    def function(value: annotation = datetime.MINYEAR): ...

    (parameter,) = describe(function)["parameters"]
    assert (parameter["type"], parameter["optional"]) == (converted_to, optional)
