"""Run these with: python3 -m pytest"""

from pathlib import Path

from topohost import testing

TOPOLOGY = Path(__file__).with_name("topology.json")


def click(time: str, user: str, page: str) -> dict[str, str]:
    return {"at": f"2024-05-01 {time}", "user": user, "page": page}


def test_a_visit_ends_after_half_an_hour_without_a_click() -> None:
    clicks = [click("09:00", "u1", "/"), click("09:20", "u1", "/figs")]
    with testing.start(TOPOLOGY, {"clicks": clicks}) as test:
        # The topology's time is that of the clicks, so another user's click moves it on.
        test.send("clicks", [click("09:49", "u2", "/")])
        assert test["visits"] == []
        test.send("clicks", [click("09:51", "u2", "/plums")])
        assert [(visit["user"], visit["pages"]) for visit in test["visits"]] == [
            ("u1", ["/", "/figs"])
        ]
