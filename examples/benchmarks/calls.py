"""The ways to call a function that are not one tuple at a time: vectorised, and async."""

import json
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path

from harness import HERE, Bench, spread
from measure import timed

SCORING = HERE.parent / "scoring"
CALLS, AT_ONCE, CALL_SECONDS = 20_000, 100, 0.05


class Calls(Bench):
    def scoring(self) -> None:
        """Both sides are whole processes, which load the model, read a CSV file and write one."""
        count, scores = 3 * self.records, self.work / "scores.csv"
        payments, model = self.work / f"payments-{count}.csv", self.work / "model.joblib"
        script: list[str | Path] = [sys.executable, HERE / "scoring_baseline.py"]
        subprocess.run([*script, "prepare", model, payments, str(count)], check=True)
        want, predicting, hosting = self.work / "want.csv", [], []

        def alone() -> float:
            seconds = timed([*script, "score", model, payments, want], self.output).seconds
            predicting.append(float(self.output.read_text()))
            return seconds

        def hosted() -> float:
            scores.unlink(missing_ok=True)
            command = self.command(SCORING / "topology.json", "--once")
            for name, path in (("PAYMENTS", payments), ("MODEL", model), ("OUT", scores)):
                command += ["--set", f"{name}={path}"]
            hosting.append(timed(command, self.output).seconds)
            with open(want) as theirs, open(scores) as ours:
                for a, b in zip_longest(theirs, ours, fillvalue=","):
                    (row, risk), (same_row, same_risk) = a.split(","), b.split(",")
                    if a != b and (row != same_row or float(risk) != float(same_risk)):
                        sys.exit(f"the scores differ: {a!r} and {b!r}")
            return hosting[-1]

        self.race("scikit-learn against read_csv, predict and to_csv", count, alone, hosted)
        ratio = spread([theirs / ours for theirs, ours in zip(predicting, hosting, strict=True)])
        rate = spread([count / seconds for seconds in predicting], 0)
        print(f"predict alone, on a frame in memory: {rate}/s, the whole run {ratio} times as fast")

    def concurrent(self) -> None:
        """Time whole runs, start included, of one task whose calls each wait."""
        numbers, rates = self.work / "numbers.txt", []
        numbers.write_text("".join(f"{n}\n" for n in range(CALLS)))
        for _ in range(self.rounds):
            command = self.command(HERE / "waiting.json", "--once", "--set", f"NUMBERS={numbers}")
            rates.append(CALLS / timed(command, self.output).seconds)
            lines = self.output.read_text().splitlines()
            if [json.loads(line)["twice"] for line in lines] != list(range(0, 2 * CALLS, 2)):
                sys.exit("the results of the async calls are wrong, or out of order")
        calls, most = f"{AT_ONCE} calls of {CALL_SECONDS * 1000:.0f} ms", AT_ONCE / CALL_SECONDS
        print(f"{calls} at once: {spread(rates, 0)} tuples/s, of at most {most:,.0f}")
