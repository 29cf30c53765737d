"""A call that only waits, as one to a slow service does."""

import asyncio

import topohost


@topohost.bolt(emits=["twice"], concurrency=100)
async def wait(n: int) -> int:
    await asyncio.sleep(0.05)
    return 2 * n
