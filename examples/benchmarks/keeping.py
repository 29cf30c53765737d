"""What it costs to keep state: exactly-once, the `state` parameter, and a restart."""

import json
import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from harness import HERE, JOB, spread
from main_job import MainJob
from measure import timed

KEYS = 100_000
# `none` takes checkpoints too, to store its results. With these it takes only the last.
NO_CHECKPOINTS = {"topohost.checkpoint.secs": 1_000_000, "topohost.checkpoint.bytes": 1 << 30}


class Keeping(MainJob):
    def guarantee(self) -> None:
        logs, job = self.logs(self.records), self.work / "job"
        _, alerts = self.plain(logs, saving=False)
        shutil.copytree(JOB, job, dirs_exist_ok=True)

        def run(name: str, **keys: object) -> float:
            added = "".join(f"{json.dumps(key)}: {json.dumps(v)}, " for key, v in keys.items())
            (job / name).write_text((JOB / name).read_text().replace("{", "{" + added, 1))
            seconds = self.host(str(job / name), logs).seconds
            self.check_alerts(alerts)
            return seconds

        for name in ("alerts.json", "topology.json"):
            exact = partial(run, name, guarantee="exactly-once")
            for words, config in (("none", {}), ("none with one commit", NO_CHECKPOINTS)):
                none = partial(run, name, guarantee="none", config=config)
                self.race(f"{name}, exactly-once against {words}", self.records, none, exact)

    def counter(self) -> None:
        count, pick = 5 * self.records, random.Random(1)
        keys = pick.choices(range(KEYS), k=count)
        want = sum(n * (n + 1) // 2 for n in Counter(keys).values())
        self.write_words("words.txt", keys)

        def run(function: str) -> float:
            shutil.rmtree(self.state, ignore_errors=True)
            return self.count_words(function, "words.txt", want)

        self.race(
            "state against a dict", count, partial(run, "in_a_dict"), partial(run, "in_state")
        )

    def restart(self) -> None:
        """Time a whole run that counts 1,000 more of the words that are stored."""
        more, pick = 1000, random.Random(1)
        for stored in (more, 5 * self.records):
            shutil.rmtree(self.state, ignore_errors=True)
            self.count_words(
                "in_state", self.write_words("all.txt", range(stored)), total := stored
            )
            keys, seconds = pick.sample(range(stored), more), []
            for turn in range(self.rounds):
                total += more * (turn + 2)
                name = self.write_words(f"more-{turn}.txt", keys)
                seconds.append(self.count_words("in_state", name, total))
            print(f"restart with {stored:,} keys: {spread(seconds)} s")

    def write_words(self, name: str, keys: Iterable[int]) -> str:
        with open(self.work / name, "w") as file:
            file.writelines(f"word{key}\n" for key in keys)
        return name

    def count_words(self, function: str, name: str, want: int) -> float:
        """Return the seconds of a run that goes on from the present state."""
        command: list[str | Path] = [self.topohost, "run", HERE / "counter.json", "--once"]
        command += ["--state", self.state, "--set", f"WORDS={self.work / name}"]
        seconds = timed([*command, "--set", f"FUNCTION={function}"], self.output).seconds
        if json.loads(self.output.read_text().splitlines()[-1]) != {"total": want}:
            sys.exit(f"the counts of {function} are wrong")
        return seconds
