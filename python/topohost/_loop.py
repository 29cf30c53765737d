"""The process's one event loop, and waiting on it from code that is not async."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import inspect
from collections.abc import AsyncGenerator, Iterator
from typing import Any


@functools.cache
def event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def finish(result: Any) -> Any:
    """Return a coroutine's result, or a plain generator in place of an async one."""
    return (
        iterate(result) if inspect.isasyncgen(result) else event_loop().run_until_complete(result)
    )


def iterate(items: AsyncGenerator[Any, Any]) -> Iterator[Any]:
    """Run all of `items` in one task, as a timeout or a task group around its yields needs."""
    loop, taken = event_loop(), []

    async def take() -> None:
        try:
            async with contextlib.aclosing(items):
                async for item in items:
                    taken.append(item)
                    loop.stop()
                    await asyncio.sleep(0)
        finally:
            loop.stop()

    task = loop.create_task(take())
    try:
        while not task.done():
            loop.run_forever()
            if taken:
                yield taken.pop()
        task.result()
    finally:
        task.cancel()
        while not task.done():
            loop.run_forever()
