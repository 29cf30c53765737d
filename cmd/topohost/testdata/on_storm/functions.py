"""What on_storm_test.go runs. functions.rb has the same in Ruby."""

import itertools
import sys
import time

import topohost

calls = itertools.count(1)
WRONG = {
    "wide": (1, 2, 3),
    "nowhere": topohost.to("nowhere", 1),
    "huge": (2**64, 0),
    "nan": (float("nan"), 0),
    "bytes": (b"\xff", 0),
    "key": ({1: 2}, 0),
}


@topohost.bolt(emits=["word", "length"])
def words(line, *, shortest=1):
    print("printing is safe")
    for word in line.split():
        if word == "reject":
            raise topohost.Reject("a bad word")
        if word == "raise":
            raise OSError("out of order")
        if word == "retry" and next(calls) < 3:
            raise topohost.Retry("it is down")
        if word == "direct":
            yield topohost.to("jobs", word, task_id=topohost.context().task_ids["next"][1])
        elif len(word) >= shortest:
            yield WRONG.get(word, (word, len(word)))


@topohost.tick(words)
def report():
    return "tick", topohost.context().parallelism


def same(value):
    return (value,)


def large(n: int, *, limit: int):
    return n > limit


def blocks():
    yield from ("a", "b")
    time.sleep(3600)


def endless():
    try:
        yield from itertools.count()
    finally:
        print("cleaned up", file=sys.stderr)


def breaks():
    yield "a"
    raise OSError("no source")
