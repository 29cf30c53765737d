"""Other languages, the acker and HBase, each against a baseline of its own."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import hbase_baseline
import languages
from harness import HERE, Bench
from measure import fingerprint, timed


class Others(Bench):
    def count_hosts(self, name: str, logs: Path, serializer: str, want: dict[str, int]) -> float:
        flags = ["--once", "--set", f"LOGS={logs}", "--set", f"SERIALIZER={serializer}"]
        seconds = timed(self.command(HERE / name, *flags), self.output).seconds
        if {row["row"]: int(row["cells"]["N:count"]) for row in self.scan("hosts")} != want:
            sys.exit(f"the counts of {name} are wrong")
        return seconds

    def pystorm(self) -> None:
        count, feed = self.records // 4, self.work / "feed"
        logs = self.logs(count)
        want = languages.count_hosts(logs)
        for serializer in languages.ENCODERS:
            languages.encode_for_pystorm(logs, serializer, feed)
            alone = partial(languages.drive_pystorm, serializer, feed, count)
            hosted = partial(self.count_hosts, "pystorm.json", logs, serializer, want)
            self.race(f"pystorm, {serializer}", count, alone, hosted)

    def ruby(self) -> None:
        logs = self.logs(self.records)
        want = languages.count_hosts(logs)

        def alone() -> float:
            return timed(["ruby", HERE / "plain.rb", logs], self.output).seconds

        for serializer in languages.ENCODERS:
            hosted = partial(self.count_hosts, "ruby.json", logs, serializer, want)
            self.race(f"Ruby, {serializer}", self.records, alone, hosted)

    def awk(self) -> None:
        logs, theirs = self.logs(self.records), self.work / "awk.txt"

        def alone(awk: str) -> float:
            return timed([awk, "-f", HERE / "durations.awk", *logs.iterdir()], theirs).seconds

        def hosted(awk: str) -> float:
            flags = ["--once", "--set", f"LOGS={logs}", "--set", f"AWK={awk}"]
            seconds = timed(self.command(HERE / "awk.json", *flags), self.output).seconds
            with open(theirs) as want, open(self.output) as got:
                if fingerprint(got) != fingerprint(want):
                    sys.exit("the output differs from awk's")
            return seconds

        for awk in filter(shutil.which, ("mawk", "gawk")):
            self.race(awk, self.records, partial(alone, awk), partial(hosted, awk))

    def acker(self) -> None:
        count, program = 20 * self.records, self.work / "acker"
        subprocess.run(["go", "build", "-o", program, "./acker"], cwd=HERE, check=True)

        def run(guarantee: str) -> float:
            seconds = timed([program, self.work, str(count), guarantee], self.output).seconds
            if int(self.output.read_text()) != count * (count + 1) // 2:
                sys.exit("the sum is wrong")
            return seconds

        self.race("acker on, against off", count, lambda: run("none"), lambda: run("at-least-once"))

    def hbase(self) -> None:
        count = self.records // 2
        logs = self.logs(count)
        with hbase_baseline.Server(self.work, logs) as server:

            def hosted() -> float:
                flags = ["--once", "--set", f"LOGS={logs}", "--set", f"STORE={server.url}"]
                server.empty_table()
                seconds = timed(self.command(server.topology, *flags), self.output).seconds
                server.check(count)
                return seconds

            server.load()  # The server is slow until its code has been compiled.
            self.race("HBase, against BufferedMutator", count, server.load, hosted)
