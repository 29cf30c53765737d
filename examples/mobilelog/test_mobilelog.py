"""Run these with: python3 -m pytest"""

import pytest

import topohost
from mobilelog import COLUMNS, parse


def test_a_line_is_cut_into_its_columns() -> None:
    record = dict(zip(COLUMNS, parse("|".join(f"c{n}" for n in range(34))), strict=True))
    assert (record["START_TIME"], record["MSISDN"]) == ("c0", "c29")


def test_a_short_line_is_rejected() -> None:
    with pytest.raises(topohost.Reject, match="has 2 columns"):
        parse("too|short")
