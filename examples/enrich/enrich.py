"""Look up each event's user in a slow HTTP service, with many requests under way."""

from urllib.parse import quote

import aiohttp

import topohost


@topohost.bolt(emits=["plan"], concurrency=100)
class Plans:
    def __init__(self, service: str) -> None:
        self.session = aiohttp.ClientSession(service)

    async def __call__(self, user: str) -> str:
        try:
            async with self.session.get("/users/" + quote(user, safe="")) as response:
                if response.status == 404:
                    raise topohost.Reject(f"there is no user {user!r}")
                if 400 <= response.status < 500 and response.status not in (408, 429):
                    raise ValueError(f"refused with status {response.status}")  # Waiting is no use.
                response.raise_for_status()
                return str((await response.json(content_type=None))["plan"])
        except aiohttp.ClientError as error:  # The service is at fault, so the event must wait.
            raise topohost.Retry(str(error)) from error

    async def close(self) -> None:
        await self.session.close()
