"""The durable http spout, against a bare Go handler that appends and syncs."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from harness import HERE, Bench, spread
from measure import fingerprint

BATCH = 100


class Collecting(Bench):
    def collect(self) -> None:
        """Both sides must end with the same lines, though only topohost parses them."""
        subprocess.run(["go", "build", "-o", self.posters, "."], cwd=HERE / "posters", check=True)
        for connections, events in ((16, 2 * self.records), (1, self.records // 2)):
            events = max(1, events // BATCH) * BATCH
            results: dict[str, list[dict[str, float]]] = {}
            for _ in range(self.rounds):
                servers: dict[str, Sequence[str | Path]] = {
                    "a bare Go handler": [self.posters, "serve", self.output],
                    "the http spout": self.command(
                        HERE / "collecting.json", "--set", f"OUT={self.output}"
                    ),
                }
                written = set()
                for name, command in servers.items():
                    results.setdefault(name, []).append(self.post(command, connections, events))
                    with open(self.output) as lines:
                        written.add(fingerprint(lines))
                if [count for count, _ in written] != [events]:
                    sys.exit(f"of {events} events, they wrote (lines, hash): {written}")
            for name, rounds in results.items():
                answered, stored = (
                    spread([events / r[key] for r in rounds], 0) for key in ("seconds", "written")
                )
                print(f"{name}, batches of {BATCH} from {connections} at once: {answered} events/s")
                print(f"  up to the last line of the output: {stored} events/s")
                print(f"  99th percentile: {spread([1000 * r['p99'] for r in rounds])} ms")

    @property
    def posters(self) -> Path:
        return self.work / "posters"

    def post(
        self, command: Sequence[str | Path], connections: int, events: int
    ) -> dict[str, float]:
        self.output.unlink(missing_ok=True)
        with self.serving(command, r"listening at (\S+)\n") as (_, url):
            figures: dict[str, float] = json.loads(
                subprocess.check_output([self.posters, url, str(connections), str(events)])
            )
            answered = time.perf_counter()
            while not self.output.exists() or self.output.stat().st_size < figures["bytes"]:
                if time.perf_counter() - answered > 300:
                    sys.exit(f"{command} did not write all that it had taken")
                time.sleep(0.005)
            return {**figures, "written": figures["seconds"] + time.perf_counter() - answered}
