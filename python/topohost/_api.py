"""What users' code imports."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

EPOCH = datetime.datetime.fromtimestamp(0, datetime.timezone.utc)
MILLISECOND = datetime.timedelta(milliseconds=1)


class Reject(Exception):
    """The tuple is at fault. It becomes a dead letter at once, and the stream goes on."""


class Retry(Exception):
    """Something outside is at fault. The topology waits, then tries the same tuple again."""


class Timer:
    """A key's one timer, which a parameter named `timer` takes. Tests can make their own."""

    def __init__(self, now: datetime.datetime = EPOCH) -> None:
        self._now = _milliseconds(now)
        self._due: int | None = None

    @property
    def now(self) -> datetime.datetime:
        """The tuple's time or, in a timer function, the time that the timer was set for."""
        return EPOCH + self._now * MILLISECOND

    @property
    def due(self) -> datetime.datetime | None:
        """When it goes off, if it is set."""
        return None if self._due is None else EPOCH + self._due * MILLISECOND

    def at(self, time: datetime.datetime, /) -> None:
        """Set it, or move it. A time without a zone is in UTC."""
        self._due = _milliseconds(time)

    def after(self, delay: datetime.timedelta | None = None, /, **units: float) -> None:
        """Set it for a while after `now`: `after(minutes=30)`, or `after(a_timedelta)`."""
        if delay is not None and (units or not isinstance(delay, datetime.timedelta)):
            raise TypeError(f"write after(seconds=30), or give only a timedelta, not {delay!r}")
        self._due = self._now + (delay or datetime.timedelta(**units)) // MILLISECOND

    def cancel(self) -> None:
        """Unset it."""
        self._due = None


def _milliseconds(time: datetime.datetime) -> int:
    if not isinstance(time, datetime.datetime):
        raise TypeError(f"a timer takes a datetime, not {time!r}")
    return ((time if time.tzinfo else time.replace(tzinfo=EPOCH.tzinfo)) - EPOCH) // MILLISECOND


class Position:
    """Where a spout has got to; see `position`."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value


def position(value: Any, /) -> Position:
    """Say where to resume so as to get what follows. A spout yields this between its tuples.

    The tuples since the last position take effect together with this one. After a
    restart, the spout's parameter `position` takes the last `value` that took effect.

        def orders(position=0):
            while rows := fetch_orders(after=position):
                yield from rows
                yield topohost.position(position := rows[-1][0])
    """
    return Position(value)


class Addressed(NamedTuple):
    """A tuple for a named stream; see `to`."""

    stream: str
    values: tuple[Any, ...]
    task_id: int


def to(stream: str, /, *values: Any, task_id: int = 0) -> Addressed:
    """Address a tuple to a named stream. Return or yield the result.

        yield topohost.to("late", user, day)

    A vectorised function gives a frame, or columns. On a stream that is read with a
    direct grouping, `task_id` is the receiver's, from `context().task_ids`.
    """
    return Addressed(stream, values, task_id)


class Context(NamedTuple):
    """Where a function is running; see `context`.

    component: The name of its spout or bolt.
    task_id:   The ID of its task.
    task_ids:  The task IDs of every component.
    config:    The topology's config, overlaid with the component's.
    """

    component: str
    task_id: int
    task_ids: Mapping[str, Sequence[int]]
    config: Mapping[str, Any]

    @property
    def task_index(self) -> int:
        """Which of the component's tasks this is, counting from 0."""
        return self.task_ids[self.component].index(self.task_id)

    @property
    def parallelism(self) -> int:
        """How many tasks the component has."""
        return len(self.task_ids[self.component])


current_context = Context("test", 1, {"test": [1]}, {})


def context() -> Context:
    """Return the running task's context. Outside a topology it is that of a lone task."""
    return current_context
