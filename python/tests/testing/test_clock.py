import os
import time
from datetime import datetime, timedelta, timezone

import pytest

import topohost
from topohost import testing


def one(bolt):
    return {"bolts": {"it": {"inputs": ["in"], **bolt}}}


def count(**options):
    return one({"use": "count", "with": {"by": ["user"], **options}})


def test_windows_on_arrival_time_close_as_the_clock_moves():
    with testing.start(count(window="1m", emit="final"), {"in": [{"user": "ann"}]}) as test:
        test.advance(seconds=59)
        test.send("in", ["ann"])
        assert test["it"] == []
        test.advance(seconds=1)
        assert test["it"] == [{"user": "ann", "window": "2025-01-01T00:00:00Z", "count": 2}]
        test.send("in", ["bob"])
    assert test["it"][1:] == [{"user": "bob", "window": "2025-01-01T00:01:00Z", "count": 1}]


def test_running_counts_skip_nothing():
    rows = [{"user": "ann"}] * 500
    result = testing.run(count(window="1h"), {"in": rows}, now=datetime(2020, 5, 1, 8, 30))
    assert [row["count"] for row in result["it"]] == list(range(1, 501))
    assert result.state("it") == {"ann": [{"window": "2020-05-01T08:00:00Z", "count": 500}]}


def test_timers_ticks_and_expiry_each_take_effect_at_their_own_time():
    @topohost.bolt(emits=["what", "at"])
    def alarm(user, state, timer):
        state["seen"] = {timer.now}
        timer.after(minutes=20)

    @topohost.timer(alarm)
    def ring(timer):
        yield "timer", timer.now.minute

    @topohost.bolt(emits=["what"])
    def relay(what):
        return what

    @topohost.tick(relay, seconds=15 * 60)
    def tick():
        return "tick"

    topology = {
        "bolts": {
            "alarm": {
                "python": alarm,
                "expire": "1h",
                "inputs": [{"from": "in", "fields": "user"}],
            },
            "relay": {"python": relay, "inputs": ["alarm"]},
            "minutes": {
                "use": "count",
                "inputs": ["relay"],
                "with": {"by": ["what"], "window": "1m"},
            },
        }
    }
    with testing.start(topology, {"in": [{"user": "ann"}]}) as test:
        began = test.now
        test.advance(timedelta(minutes=59))
        assert test["alarm"] == [{"what": "timer", "at": 20}]
        arrivals = [(row["what"], row["window"][14:16]) for row in test["minutes"]]
        assert arrivals == [("tick", "15"), ("timer", "20"), ("tick", "30"), ("tick", "45")]
        assert test.state("alarm") == {"ann": {"seen": {began}}}
        test.advance(to=datetime(2025, 1, 1, 1, tzinfo=timezone.utc))
        assert test.state("alarm") == {}
        with pytest.raises(ValueError, match="cannot go back"):
            test.advance(seconds=-1)
    assert len(test["relay"]) == 6  # The end of the run ticks too.


def test_watermarks_move_between_steps_and_wait_for_a_spout_until_it_is_idle():
    topology = count(window="1h", time="at", emit="closed", idle="5m")
    topology["bolts"]["it"]["inputs"].append("silent")
    topology["bolts"]["late"] = {"use": "log", "inputs": [{"from": "it", "stream": "late"}]}
    fields = {"in": ["user", "at"], "silent": ["user", "at"]}
    with testing.start(topology, {"in": [], "silent": []}, fields=fields) as test:
        test.send("in", [("ann", "2025-06-01T08:10"), ("ann", "2025-06-01T09:10")])
        test.advance(seconds=299)
        assert test["it"] == []
        test.advance(seconds=1)
        assert test["it"] == [{"user": "ann", "window": "2025-06-01T08:00:00Z", "count": 1}]
        test.send("in", [("bob", "2025-06-01T08:20"), ("bob", "2025-06-01T10:00")])
        assert test.output("it", "late") == [{"user": "bob", "at": "2025-06-01T08:20"}]
        assert [row["window"][11:13] for row in test["it"]] == ["08", "09"]


def test_a_still_clock_stalls_no_retry_and_a_leap_hangs_no_process(tmp_path):
    def flaky(n):
        for name in ("died", "waited"):
            if not (tmp_path / name).exists():
                (tmp_path / name).touch()
                if name == "died":
                    os._exit(1)
                raise topohost.Retry("down")
        time.sleep(0.01)
        return n

    topology = one({"python": flaky, "outputs": ["n"]})
    with testing.start(topology, {"in": [1]}) as test:
        test.advance(days=365)
        test.send("in", [2])
    assert test["it"] == [{"n": 1}, {"n": 2}]
    assert test.log.count("restarting") == 1


def test_a_step_waits_for_a_cycle():
    @topohost.bolt(emits={"default": ["n"], "again": ["n"]})
    def down(n):
        return topohost.to("again", n - 1) if n else n

    topology = one({"python": down, "inputs": ["in", {"from": "it", "stream": "again"}]})
    with testing.start(topology, {"in": [{"n": 50}]}) as test:
        assert (len(test.output("it", "again")), test["it"]) == (50, [{"n": 0}])


def test_a_join_on_arrival_time_gives_up_when_the_clock_says():
    join = {"use": "join", "inputs": ["orders", "payments"]}
    join["with"] = {"type": "left", "within": "15m", "by": ["id"]}
    inputs = {"orders": {"id": [1, 2]}, "payments": []}
    with testing.start(one(join), inputs, fields={"payments": ["id", "sum"]}) as test:
        test.advance(minutes=10)
        test.send("payments", [(2, 9.5)])
        assert test["it"] == [{"id": 2, "sum": 9.5}]
        test.advance(minutes=6)
        assert test["it"][1:] == [{"id": 1, "sum": None}]
