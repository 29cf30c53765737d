"""The cep bolt on one core, against Siddhi itself."""

import os
import subprocess
import sys

from harness import HERE, Bench, spread
from measure import timed

STREAM = "define stream Withdrawals (cardNo string, amount double);"
FILTER = f"{STREAM} from Withdrawals[amount > 10000] select cardNo, amount insert into Found;"
PATTERN = """from every a = Withdrawals[amount < 100]
    -> b = Withdrawals[amount > 10000 and cardNo == a.cardNo] within 1 day
    select a.cardNo, a.amount insert into Found;"""
FRAUD = f"{STREAM} {PATTERN}"
# Without a partition, Siddhi tries every partial match on every event.
FRAUD_BY_CARD = f"{STREAM} partition with (cardNo of Withdrawals) begin {PATTERN} end;"


class Querying(Bench):
    def cep(self) -> None:
        """Siddhi is timed warm, for the sending alone. topohost's time is the whole command's."""
        source, self.program, self.jars = HERE / "policies", self.work / "cep", self.work / "siddhi"
        subprocess.run(["go", "build", "-o", self.program, "."], cwd=source, check=True)
        fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies"]
        subprocess.run([*fetch, f"-DoutputDirectory={self.jars}"], cwd=source, check=True)
        self.pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        self.compare(
            "filter", 20 * self.records, FILTER, {"": [FILTER], ", on event time": [FILTER, "at"]}
        )
        ways = {"": [FRAUD], ", on event time": [FRAUD, "at"], ", in a partition": [FRAUD_BY_CARD]}
        self.compare("fraud pattern", 5 * self.records, FRAUD_BY_CARD, ways)

    def compare(self, name: str, events: int, theirs: str, ways: dict[str, list[str]]) -> None:
        rounds = [
            [self.siddhi(events, theirs), *(self.hosted(events, *ours) for ours in ways.values())]
            for _ in range(self.rounds)
        ]
        print(f"Siddhi, {name}: {spread([events / seconds[0] for seconds in rounds], 0)} events/s")
        for at, way in enumerate(ways, 1):
            rate = spread([events / seconds[at] for seconds in rounds], 0)
            ratio = spread([seconds[0] / seconds[at] for seconds in rounds])
            print(f"cep, {name}{way}: {rate} events/s, {ratio} times as fast")

    def siddhi(self, events: int, app: str) -> float:
        java = ["java", "-Xms3g", "-XX:+UseSerialGC", "-cp", f"{self.jars}/*"]
        timed([*self.pinned, *java, HERE / "policies/Siddhi.java", str(events), app], self.output)
        *_, self.expected, seconds = self.output.read_text().splitlines()
        return float(seconds)

    def hosted(self, events: int, *arguments: str) -> float:
        cost = timed([*self.pinned, self.program, self.work, str(events), *arguments], self.output)
        if self.output.read_text().strip() != self.expected:
            sys.exit(f"Siddhi found {self.expected}, and topohost {self.output.read_text()}")
        return cost.seconds
