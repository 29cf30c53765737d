"""The main job with its web UI open, against the same job with no listener."""

import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from statistics import median

from harness import JOB, spread
from main_job import MainJob
from measure import Cost, timed

# What the overview page asks for, and the seconds after each answer at which it asks again.
POLLS = {"/api/status?window=600": 2, "/api/history?window=600": 5, "/api/errors": 6}


class OpenPage(MainJob):
    def ui(self) -> None:
        records = 3 * self.records  # So that the page asks more than once.
        logs = self.logs(records)
        _, alerts = self.plain(logs, saving=False)
        closed, opened, answers = [], [], 0
        for turn in range(2 * self.rounds):
            if turn % 4 in (0, 3):  # Each side goes first as often as the other.
                closed.append(self.host("topology.json", logs))
            else:
                cost, answered = self.watched(logs)
                opened.append(cost)
                answers += answered
            self.check_alerts(alerts)
        pairs = list(zip(closed, opened, strict=True))
        seconds = spread([100 * (on.seconds / off.seconds - 1) for off, on in pairs], 1)
        cpu = spread([100 * (on.cpu_seconds / off.cpu_seconds - 1) for off, on in pairs], 1)
        print(
            f"open UI, {records:,} records: {median(c.seconds for c in opened):.2f} s against "
            f"{median(c.seconds for c in closed):.2f} s, {seconds}% more time, {cpu}% more CPU, "
            f"{answers / self.rounds:.0f} answers a run"
        )

    def watched(self, logs: Path) -> tuple[Cost, int]:
        """Return the cost of a run, and how many answers the page got."""
        flags = ("--once", "--set", f"LOGS={logs}", "--ui", "127.0.0.1:0")
        log, ended = self.output.with_suffix(".log"), threading.Event()
        log.write_text("")
        with ThreadPoolExecutor(len(POLLS)) as pool:
            polls = [pool.submit(poll, log, target, ended) for target in POLLS]
            try:
                cost = timed(self.command(JOB / "topology.json", *flags), self.output)
            finally:
                ended.set()
        answers = [each.result() for each in polls]
        if not all(answers):
            sys.exit(f"the page got no answer from some of {list(POLLS)}: {answers}")
        return cost, sum(answers)


def poll(log: Path, target: str, ended: threading.Event) -> int:
    """Ask for one route from when the topology runs until it has ended, and count the answers."""
    while not (found := re.search(r"http://(\S+).*running ", log.read_text(), re.DOTALL)):
        if ended.is_set():
            return 0
        time.sleep(0.02)
    connection, answers = HTTPConnection(found[1]), 0
    try:
        while not ended.is_set():
            connection.request("GET", target)
            response = connection.getresponse()
            answers += bool(response.read()) and response.status == 200
            ended.wait(POLLS[target])
    except (OSError, HTTPException):  # The host is ending.
        pass
    connection.close()
    return answers
