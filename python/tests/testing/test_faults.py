from __future__ import annotations

import asyncio
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from datetime import datetime

import pytest

import topohost
from topohost import testing


def one(function):
    return {"bolts": {"it": {"python": function, "outputs": ["out"], "inputs": ["in"]}}}


def invert(n):
    print("inverting", n)
    return 1 / n


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def test_a_dead_letter_raises_with_its_traceback_and_prints_are_shown(capsys):
    with pytest.raises(testing.DeadLettersError) as raised:
        testing.run(one(invert), {"in": [1, 0]})
    for text in ("tuple 2 of in", "return 1 / n", "ZeroDivisionError", "{'value': 0}"):
        assert text in str(raised.value)
    assert "inverting 1" in capsys.readouterr().err


def test_expected_dead_letters_are_listed_however_many_come_in_a_row():
    result = testing.run(one(invert), {"in": [0] * 150 + [2]}, expect_dead_letters=True)
    assert result["it"] == [{"out": 0.5}]
    assert [(d.component, d.tuple) for d in result.dead_letters] == [("it", {"value": 0})] * 150


def test_a_wrong_topology_raises_with_the_hosts_message():
    topology = {"bolts": {"it": {"use": "count", "inputs": ["in"], "with": {"by": ["usr"]}}}}
    with pytest.raises(testing.TopologyError, match=r'(?s)<topology>:\d+.*Did you mean "user"'):
        testing.run(topology, {"in": [{"user": "ann"}]})
    with pytest.raises(testing.TopologyError, match='input for "im", which is not a spout'):
        testing.run({"spouts": {"in": {"outputs": "n"}}}, {"in": [], "im": []})
    with pytest.raises(testing.TopologyError, match="cannot read the topology"):
        testing.run("absent.json")


def test_a_spout_that_never_ends_is_named():
    def endless():
        for n in itertools.count():
            time.sleep(0.01)
            yield n

    with pytest.raises(testing.RunError, match=r'(?s)give it an input.*spout "in" has emitted'):
        testing.run({"spouts": {"in": {"python": endless, "outputs": ["n"]}}}, timeout=0.2)


def test_functions_keep_their_annotations_and_interpreter_inside_an_event_loop():
    def year(at: datetime):
        return [at.year, sys.executable]

    async def main():
        return testing.run(one(year), {"in": ["2024-03-01"]})

    assert asyncio.run(main())["it"] == [{"out": [2024, sys.executable]}]


def test_what_cannot_be_sent_says_why(monkeypatch):
    lock = threading.Lock()
    with pytest.raises(testing.TopologyError, match=r'"it" cannot be sent.*lock'):
        testing.run(one(lambda n: lock.locked()), {"in": [1]})
    monkeypatch.setitem(sys.modules, "cloudpickle", None)
    with pytest.raises(testing.TopologyError, match="pip install cloudpickle"):
        testing.run(one(lambda n: n), {"in": [1]})
    assert testing.run(one(os.path.basename), {"in": ["a/b"]})["it"] == [{"out": "b"}]


def test_ctrl_c_in_a_step_leaves_no_process():
    test_process = os.getpid()

    def stuck(n):
        if n:
            os.kill(test_process, signal.SIGINT)
            time.sleep(600)
        return [os.getpid(), os.getppid()]

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), testing.start(one(stuck), {"in": [0]}) as test:
            test.send("in", [1])
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not any(map(is_running, test["it"][0]["out"]))
    with pytest.raises(testing.RunError, match="stopped"):
        test.send("in", [0])


def test_a_killed_test_leaves_no_folder(scratch):
    code = "import os; from topohost import testing; t = testing.start({}, {'in': [1]}); "
    environment = {"TMPDIR": str(scratch), "PYTHONPATH": os.path.dirname(topohost.__path__[0])}
    command = [sys.executable, "-c", code + "os.kill(os.getpid(), 9)"]
    assert subprocess.run(command, env=os.environ | environment, check=False).returncode == -9
    deadline = time.monotonic() + 60
    while any(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not any(scratch.iterdir())


def test_a_missing_program_says_how_to_get_it(monkeypatch, tmp_path):
    with pytest.raises(testing.RunError, match="binary=absent is not a program"):
        testing.run({}, binary="absent")
    monkeypatch.delenv("TOPOHOST_BINARY")
    monkeypatch.setattr("sysconfig.get_path", lambda *_: str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(testing.RunError, match="Install topohost's wheel"):
        testing.run({})


def test_classes_async_and_vectorised_functions_can_be_defined_in_the_test():
    class Scale:
        def __init__(self, by: int):
            self.by = by

        def __call__(self, n: int):
            return n * self.by

    async def later(out):
        await asyncio.sleep(0)
        return out + 1

    def negate(out: list[int]):
        return [-n for n in out]

    topology = one(Scale)
    topology["bolts"]["it"]["with"] = {"by": 10}
    topology["bolts"]["later"] = {"python": later, "outputs": "out", "inputs": "it"}
    topology["bolts"]["negate"] = {"python": negate, "outputs": "out", "inputs": "later"}
    result = testing.run(topology, {"in": ["1", "2"]})
    assert sorted(row["out"] for row in result["negate"]) == [-21, -11]
