"""Run these with: python3 -m pytest"""

from collections.abc import Iterator
from pathlib import Path
from threading import Thread

import pytest

from service import Handler, Server
from topohost import testing

TOPOLOGY = Path(__file__).with_name("topology.json")


@pytest.fixture
def service() -> Iterator[str]:
    """Serve on a free port, and give the address."""
    with Server(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_events_get_their_users_plans_and_a_stranger_is_set_aside(service: str) -> None:
    events = [{"user": user, "page": "/"} for user in ("ann", "nobody", "bob")]
    result = testing.run(
        TOPOLOGY, {"events": events}, variables={"SERVICE": service}, expect_dead_letters=True
    )
    assert {row["user"]: row["plan"] for row in result["plans"]} == {"ann": "gold", "bob": "free"}
    assert [letter.tuple["user"] for letter in result.dead_letters] == ["nobody"]


def test_a_request_that_the_service_refuses_is_not_waited_for(service: str) -> None:
    events = [{"user": "", "page": "/"}]
    result = testing.run(
        TOPOLOGY, {"events": events}, variables={"SERVICE": service}, expect_dead_letters=True
    )
    assert "refused with status 400" in result.dead_letters[0].error
