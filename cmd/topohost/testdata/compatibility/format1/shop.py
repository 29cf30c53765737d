"""The functions whose state is in the folder beside this file."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

import topohost


@topohost.spout(emits=["ticket"])
def tickets(position: int = 0, *, last: int) -> Iterator[int | topohost.Position]:
    for ticket in range(position + 1, last + 1):
        yield ticket
        yield topohost.position(ticket)


@topohost.bolt(emits=["ticket"])
def check(ticket: int, *, refused: int) -> int:
    if ticket == refused:
        raise topohost.Reject("it is refused")
    return ticket


@topohost.bolt(emits=["user", "start", "items", "spent"])
def visit(item: str, amount: int, state: dict[str, Any], timer: topohost.Timer) -> None:
    state.setdefault("start", timer.now)
    state.setdefault("items", set()).add(item)
    state["spent"] = state.get("spent", Decimal(0)) + amount
    timer.after(minutes=30)


@topohost.timer(visit)
def leave(user: str, state: dict[str, Any]) -> Iterator[tuple[str, datetime, list[str], int]]:
    yield user, state["start"], sorted(state["items"]), int(state["spent"])
    state.clear()
