"""Run these with: python3 -m pytest"""

from pathlib import Path

import pytest

import topohost
from mobilelog import COLUMNS, parse
from topohost import testing

TOPOLOGY = Path(__file__).with_name("topology.json")


def request(phone: str, time: str) -> str:
    """Return a line of the log."""
    columns = [""] * 34
    columns[COLUMNS["MSISDN"]], columns[COLUMNS["START_TIME"]] = phone, f"2014-01-09 {time}:00.000"
    return "|".join(columns)


def test_a_short_line_is_rejected() -> None:
    with pytest.raises(topohost.Reject, match="has 2 columns"):
        parse("too|short")


def test_only_three_requests_within_one_hour_raise_an_alert() -> None:
    busy = [request("10000000001", time) for time in ("08:00", "08:30", "08:59")]
    spread = [request("10000000002", time) for time in ("08:00", "08:30", "09:00")]
    result = testing.run(TOPOLOGY, {"logs": busy + spread}, variables={"THRESHOLD": "2"})
    assert len(result.table("t_mobilenet_log")) == 6
    assert result.table("t_mobilenet_threshold") == {
        "100000000012014-01-09T08:00:00Z": {"STAT_INFO:COUNT": "3"}
    }
