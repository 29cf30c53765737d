"""Sets of names, kept by key and read by requests."""

from collections.abc import Iterator


def remember(name: str, *, state: dict[str, bool]) -> None:
    state[name] = True


def each(state: dict[str, bool]) -> Iterator[str]:
    """Emit the names that a "query" bolt has put in the field `state`."""
    yield from state
