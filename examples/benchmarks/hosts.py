"""Running hosts of one cluster, and a client that feeds them and sees their output arrive."""

import json
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

Command = Sequence[str | Path]
PATIENCE = 180


@dataclass(frozen=True)
class Host:
    process: subprocess.Popen[bytes]
    state: Path
    log: Path


class Hosts(ExitStack):
    """Leaving it kills those that are left."""

    def __init__(self, command: Command, folder: Path) -> None:
        super().__init__()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self.command, self.folder, self.started = command, folder, 0
        self.live: list[Host] = []

    def add(self, count: int) -> None:
        """Start hosts with empty disks."""
        for _ in range(count):
            self.started += 1
            state = self.folder / str(self.started)
            log = state.with_suffix(".log")
            with open(log, "w") as stderr:
                process = subprocess.Popen([*self.command, "--state", state], stderr=stderr)
            self.enter_context(process)
            self.callback(process.kill)
            self.live.append(Host(process, state, log))
        self.until("the hosts to run", self.all_run)

    def remove(self, count: int, how: signal.Signals) -> None:
        """End the oldest hosts."""
        leaving, self.live = self.live[:count], self.live[count:]
        for host in leaving:
            host.process.send_signal(how)
        for host in leaving:
            if host.process.wait(PATIENCE) and how != signal.SIGKILL:
                sys.exit(f"a host did not stop cleanly:\n{host.log.read_text()}")

    def all_run(self) -> bool:
        """Return whether the live hosts, and only they, are working on their shares."""
        ask: Command = [self.command[0], "status", "--json", "--state", self.live[-1].state]
        answer = subprocess.run(ask, capture_output=True, check=False).stdout
        hosts = json.loads(answer or "{}").get("cluster", {}).get("hosts", [])
        return [host["state"] for host in hosts] == ["active"] * len(self.live)

    def until(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            for host in self.live:
                if host.process.poll() is not None:
                    sys.exit(f"a host has ended:\n{host.log.read_text()}")
            if time.monotonic() > deadline:
                sys.exit(f"waited {PATIENCE} s for {what}; the logs are in {self.folder}")
            time.sleep(0.25)


class Client(ExitStack):
    """It sends words, and notes when a read-committed reader gets a message for each."""

    def __init__(self, sending: Command, following: Command) -> None:
        super().__init__()
        self.sender = subprocess.Popen(sending, stdin=subprocess.PIPE, text=True)
        self.follower = subprocess.Popen(following, stdout=subprocess.PIPE, text=True)
        for process in (self.sender, self.follower):
            self.enter_context(process)
            self.callback(process.kill)
        self.counts: Counter[str] = Counter()
        self.sent: dict[str, float] = {}  # When each word was last sent, until it is answered.
        self.answered: list[tuple[float, float]] = []  # When one was sent, and when it was seen.
        Thread(target=self.follow, daemon=True).start()

    def follow(self) -> None:
        for line in self.follower.stdout or ():
            if sent := self.sent.get(word := line.partition(" ")[0]):
                self.answered.append((sent, time.time()))
                del self.sent[word]

    def send(self, lines: Iterable[str]) -> None:
        assert self.sender.stdin is not None
        for line in lines:
            self.counts.update(words := line.split())
            self.sent.update(dict.fromkeys(words, time.time()))
            self.sender.stdin.write(line + "\n")
        self.sender.stdin.flush()

    def has_all(self) -> bool:
        return not self.sent

    @contextmanager
    def trickle(self, words: Iterator[str]) -> Iterator[None]:
        """Send 500 words a second meanwhile."""
        done = Event()

        def drip() -> None:
            while not done.wait(0.05):
                self.send(next(words) for _ in range(25))

        thread = Thread(target=drip)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def longest_wait(self, since: float) -> float:
        """Return the most that a word has waited for its answer, counting only from `since`."""
        return max(seen - max(sent, since) for sent, seen in self.answered if seen > since)
