"""A visit is a user's clicks, up to a pause."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import topohost


@topohost.bolt(emits=["user", "start", "pages"])
def click(page: str, state: dict[str, Any], timer: topohost.Timer, *, pause: int = 30) -> None:
    state.setdefault("start", timer.now)
    state.setdefault("pages", []).append(page)
    timer.after(minutes=pause)


@topohost.timer(click)
def leave(user: str, state: dict[str, Any]) -> Iterator[tuple[str, datetime, list[str]]]:
    yield user, state["start"], state["pages"]
    state.clear()
