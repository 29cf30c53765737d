"""Counters and gauges. Using one costs no message: the changes go with the next steps."""

import _thread
from typing import Any, TypeVar

MOST_METRICS = 100


class Counter:
    """A total that is summed over a component's tasks. Get one from `counter`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.value: float = 0
        """The total in this process, which a test can read."""
        self._sent: float | None = None
        self._lock = _thread.allocate_lock()

    def add(self, amount: float = 1, /) -> None:
        """Add to the total."""
        if type(amount) is not int:
            amount = float(amount)
        with self._lock:
            self.value += amount


class Gauge:
    """The latest value of something. Get one from `gauge`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.value: float | None = None
        """The latest value in this process, which a test can read."""
        self._sent: float | None = None

    def set(self, value: float, /) -> None:
        """Replace the value."""
        self.value = float(value)


M = TypeVar("M", Counter, Gauge)
known: dict[str, Counter | Gauge] = {}


def counter(name: str, /) -> Counter:
    """Return the component's counter of that name, which the run's status and summary show.

    It counts what was done in this run, so a call that is repeated is counted again.

    >>> counter("cache hits").add()
    """
    return _find(name, Counter)


def gauge(name: str, /) -> Gauge:
    """Return the component's gauge of that name, which the run's status and summary show.

    >>> gauge("cache size").set(250)
    """
    return _find(name, Gauge)


def _find(name: str, kind: type[M]) -> M:
    if (metric := known.get(name)) is None:
        if not isinstance(name, str) or not name or not name.isprintable():
            raise TypeError(f"a metric's name is printable text, not {name!r}")
        if len(known) >= MOST_METRICS:  # As in the host, later names are ignored.
            return kind(name)
        metric = known.setdefault(name, kind(name))
    if not isinstance(metric, kind):
        raise TypeError(f"the metric {name!r} is already a {type(metric).__name__.lower()}")
    return metric


def take_changes() -> dict[str, list[dict[str, Any]]]:
    changes: dict[str, list[dict[str, Any]]] = {}
    for metric in list(known.values()):
        if (value := metric.value) is None or value is metric._sent:
            continue
        if isinstance(metric, Counter):
            kind, news = "counters", value - (metric._sent or 0)
        else:
            kind, news = "gauges", value
        changes.setdefault(kind, []).append({"name": metric.name, "value": float(news)})
        metric._sent = value
    return changes
