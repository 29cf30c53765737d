"""The Python half of the mobilelog job: cutting records up, and deciding what is an alert."""

from collections.abc import Callable
from operator import itemgetter

import topohost

# The columns that are kept, counted from 0.
COLUMNS = {
    "START_TIME": 0,
    "RESPONSE_TIME": 1,
    "END_TIME": 2,
    "SOURCE_DEV_IP": 4,
    "SOURCE_USER_IP": 6,
    "SOURCE_PORT": 12,
    "DEST_DEV_IP": 5,
    "DEST_USER_IP": 7,
    "DEST_PORT": 13,
    "IMSI": 28,
    "MSISDN": 29,
    "URL": 30,
    "HOST": 31,
    "APN": 32,
    "USER_AGENT": 33,
}
pick: Callable[[list[str]], tuple[str, ...]] = itemgetter(*COLUMNS.values())


@topohost.bolt(emits=list(COLUMNS))
def parse(line: str) -> tuple[str, ...]:
    try:
        return pick(line.split("|"))
    except IndexError:
        columns = line.count("|") + 1
        raise topohost.Reject(f"the line has {columns} columns, and a record needs 34") from None


@topohost.bolt(emits=["MSISDN", "window", "COUNT"])
def threshold(
    MSISDN: str, window: str, count: int, *, limit: int = 2
) -> tuple[str, str, int] | None:
    return (MSISDN, window, count) if count > limit else None
