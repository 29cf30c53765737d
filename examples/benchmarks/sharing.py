"""A cluster: what it costs one host, what more hosts add, and how long a takeover is."""

import json
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from harness import HERE, spread
from hosts import Client, Command, Hosts
from main_job import MainJob
from measure import fingerprint, timed
from streams import Streams

VOCABULARY, WORDS_IN_A_LINE = 100_000, 10


class Sharing(Streams, MainJob):
    def cluster(self) -> None:
        """The hosts and the broker share the cores. All output is read back and checked."""
        with self.running_broker():
            self.cost_of_alerts()
            self.cost_of_words()
            self.more_hosts()
            self.takeovers()

    def cost_of_alerts(self) -> None:
        records, empty = 3 * self.records, self.work / "no-logs"
        empty.mkdir(exist_ok=True)
        (empty / "empty.TXT").touch()
        _, expected = self.plain(logs := self.logs(records), saving=False)

        def check(topic: str) -> None:
            last: dict[str, int] = {}
            for user, text in self.messages(topic):
                alert = json.loads(text)
                key = user + alert["window"][:13].replace("T", " ")
                if alert["COUNT"] <= last.get(key, 0):
                    sys.exit(f"an alert for {key} is repeated or out of order")
                last[key] = alert["COUNT"]
            if fingerprint(f"{key} {n}" for key, n in last.items()) != expected:
                sys.exit("the alerts differ from the plain script's")

        self.cost("alerts", records, str(empty), str(logs), check)

    def cost_of_words(self) -> None:
        vocabulary = [f"word{n}" for n in range(VOCABULARY)]
        words, source = random.Random(1).choices(vocabulary, k=3 * self.records), self.new_topic()
        text = "".join(line + "\n" for line in lines_of(words))
        subprocess.run(self.copier_command("send", source), input=text, text=True, check=True)
        check = partial(self.check_counts, Counter(words))
        self.cost("words", len(words), self.new_topic(), source, check)

    def cost(
        self, job: str, size: int, empty: str, source: str, check: Callable[[str], None]
    ) -> None:
        """Time whole commands. A run on no input comes first, which makes a cluster's topics."""

        def run(clustered: bool) -> float:
            with self.job(job, clustered) as (flags, target):
                command = self.command(HERE / f"cluster/{job}.json", "--once", *flags)
                timed([*command, f"--set=FROM={empty}"], self.output)
                if self.profile:
                    name = f"{job}-{'cluster' if clustered else 'alone'}.prof"
                    command += ["--cpu-profile", self.work / name]
                seconds = timed([*command, f"--set=FROM={source}"], self.output).seconds
                check(target)
                return seconds

        run(True)  # The broker is slow until its code has been compiled.
        title = f"{job}, one host with --cluster against without (target 0.40)"
        self.race(title, size, partial(run, False), partial(run, True))

    def more_hosts(self) -> None:
        tuples = self.records // 100
        rounds = [{n: self.waiting(n, tuples) for n in (1, 2, 3)} for _ in range(self.rounds)]
        for i, span in enumerate(("first call to last (target 2.7)", "input to last output")):
            print(f"a bolt that waits, {tuples:,} tuples, from {span}:")
            for n in rounds[0]:
                rate = spread([tuples / seconds[n][i] for seconds in rounds], 0)
                ratio = spread([seconds[1][i] / seconds[n][i] for seconds in rounds])
                print(f"  {n} host{'s' * (n > 1)}: {rate} tuples/s, {ratio} times one")

    def waiting(self, size: int, tuples: int) -> tuple[float, float]:
        """Return the seconds of the calls, and those with the checkpoints before and after."""
        words = [f"word{n}" for n in range(tuples)]
        with self.hosts("waiting", size) as (hosts, client, target):
            began = time.time()
            client.send(words)
            hosts.until("the output", client.has_all)
            hosts.remove(size, signal.SIGTERM)
            calls = list(self.messages(target))
        if sorted(word for word, _ in calls) != sorted(words):
            sys.exit("the tuples that waited differ from those sent")
        times = [float(at) for _, at in calls]
        return max(times) - min(times), client.longest_wait(began)

    def takeovers(self) -> None:
        *waits, rates = zip(*(self.takeover() for _ in range(self.rounds)), strict=True)
        print(f"three hosts with {self.records:,} keys, the longest wait for output:")
        events = ("undisturbed", "after kill -9 (target 15 s)", "a host joins", "after SIGTERM")
        for event, seconds in zip(events, waits, strict=True):
            print(f"  {event}: {spread(list(seconds), 1)} s")
        print(f"a host with an empty disk rebuilds {spread(list(rates), 0)} keys/s")

    def takeover(self) -> tuple[float, ...]:
        """Return the longest wait for output in each event, and the rate of a rebuild."""
        with self.hosts("words", 3) as (hosts, client, target):
            client.send(lines_of([f"word{n}" for n in range(self.records)]))
            hosts.until("the first counts", client.has_all)
            words = (f"word{n}" for n in count())  # Their second counts need the state.

            def during(event: Callable[[], None]) -> float:
                with client.trickle(words):
                    time.sleep(1 + random.random())  # At any point between two checkpoints.
                    began = time.time()
                    event()
                    hosts.until("the takeover", hosts.all_run)
                hosts.until("the output", client.has_all)
                return client.longest_wait(began)

            waits = [
                during(partial(time.sleep, 1)),
                during(partial(hosts.remove, 1, signal.SIGKILL)),
                during(partial(hosts.add, 1)),
            ]
            rate = rebuild_rate(hosts.live[-1].log.read_text())
            waits.append(during(partial(hosts.remove, 1, signal.SIGTERM)))
            hosts.remove(2, signal.SIGTERM)
            self.check_counts(client.counts, target)
        return *waits, rate

    @contextmanager
    def job(self, name: str, clustered: bool) -> Iterator[tuple[list[str], str]]:
        """Give the flags of a run that has nothing in Kafka yet, and its output topic."""
        target = self.new_topic()
        flags, cluster = [f"--set=KAFKA={self.broker}", f"--set=TO={target}"], f"{target}.{name}"
        yield flags + ([f"--cluster=kafka://{self.broker}/{cluster}"] if clustered else []), target
        self.copier("delete", target)  # With the cluster's, which are named after it.

    @contextmanager
    def hosts(self, name: str, size: int) -> Iterator[tuple[Hosts, Client, str]]:
        """Give a cluster that is running, its client and its output topic."""
        source = self.new_topic()
        with self.job(name, clustered=True) as (flags, target):
            run: Command = [self.topohost, "run", HERE / f"cluster/{name}.json", *flags]
            send, follow = self.copier_command("send", source), self.copier_command("tail", target)
            with (
                Client(send, follow) as client,
                Hosts([*run, f"--set=FROM={source}"], self.work / "hosts") as hosts,
            ):
                hosts.add(size)
                yield hosts, client, target
        self.copier("delete", source)

    def messages(self, topic: str) -> Iterator[list[str]]:
        """Yield the key and the value of each committed message."""
        return (line.split(" ", 1) for line in self.copier("print", topic).splitlines())

    def check_counts(self, expected: Counter[str], topic: str) -> None:
        """Each word must have been counted from 1 up, with no gap and no repeat."""
        last: dict[str, int] = {}
        for word, n in self.messages(topic):
            if int(n) != last.get(word, 0) + 1:
                sys.exit(f"the count of {word} went from {last.get(word, 0)} to {n}")
            last[word] = int(n)
        if last != expected:
            sys.exit("the counts differ from those of the words sent")


def lines_of(words: list[str]) -> Iterable[str]:
    return (" ".join(words[n : n + WORDS_IN_A_LINE]) for n in range(0, len(words), WORDS_IN_A_LINE))


def rebuild_rate(log: str) -> float:
    """Nearly every key was changed once, so the changes that a host read are its keys."""
    found = re.search(r"had 0 on disk, and read ([\d,]+) .* in (?:(\d+)m)?([\d.]+)(m?s)", log)
    if not found:
        sys.exit(f"the new host did not say what it read:\n{log}")
    seconds = 60 * int(found[2] or 0) + float(found[3]) / (1000 if found[4] == "ms" else 1)
    return int(found[1].replace(",", "")) / seconds
