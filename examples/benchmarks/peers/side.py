"""What an engine must offer to be compared: a command for each work that it can do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

# Each work counts something. A result is the line "KEY<TAB>COUNT", and a key's highest count is
# its answer, so an engine may give every running count or skip to the latest.
#
# alerts: Python cuts a mobilelog record up, the engine counts by MSISDN and hour of START_TIME,
#         and Python passes the counts over 2. KEY is "MSISDN 2014-01-09T08". Records come in any
#         order, and an alert must not wait for the end of its hour.
# words:  the engine's own components split lines at spaces, and count the words.
# state:  each record is one word. Python adds 1 to the word's state, and gives every count.
Work = Literal["alerts", "words", "state"]


@dataclass(frozen=True)
class Files:
    """The job reads the *.TXT in `source`, writes results to files in `sink`, and exits."""

    source: Path
    sink: Path


@dataclass(frozen=True)
class Topics:
    """The job reads `source` from its start and writes results to `sink`, until SIGTERM.

    Both topics exist and have two partitions. A record or result is a message's value, in UTF-8.
    Only the messages of `state` have a key, which is the word.
    """

    broker: str
    source: str
    sink: str


@dataclass(frozen=True)
class Job:
    work: Work
    ends: Files | Topics  # `state` has only Topics.
    scratch: Path  # An empty folder for state, checkpoints and logs.


@dataclass(frozen=True)
class Side:
    name: str
    guarantee: str  # What holds through a crash, as it is set up here.
    works: tuple[Work, ...]
    command: Callable[[Job], Sequence[str | Path]]
    environment: Mapping[str, str] = field(default_factory=dict)
    only_topics: bool = False  # It is given no job with Files.


class Unavailable(Exception):
    """An engine could not be installed. The text says why."""
