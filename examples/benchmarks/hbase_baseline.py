"""A real HBase, and its own Java client saving the main job's records."""

import json
import sys
from pathlib import Path

import languages
from harness import JOB, services, start_service

TABLE = "t_mobilenet_log"
# Where the job's fields are in a record, in the order of its table's columns.
POSITIONS = (0, 1, 2, 4, 6, 12, 5, 7, 13, 28, 29, 30, 31, 32, 33)


class Server:
    def __init__(self, work: Path, logs: Path) -> None:
        self.work, self.rows, self.topology = work, work / "rows.tsv", work / "save.json"
        job = json.loads((JOB / "topology.json").read_text())
        parse, save = job["bolts"]["parse"], job["bolts"]["save"]
        job["bolts"] = {"parse": {**parse, "python": str(JOB / parse["python"])}, "save": save}
        self.topology.write_text(json.dumps(job))
        self.families: dict[str, list[str]] = save["with"]["columns"]
        with open(self.rows, "w", encoding="utf-8") as out:
            for record in languages.records(logs):
                cells = record.split("|")
                print(cells[29] + cells[0], *(cells[i] for i in POSITIONS), sep="\t", file=out)

    def __enter__(self) -> "Server":
        self.url = start_service(self.work, "HBASE")
        return self

    def __exit__(self, *_: object) -> None:
        services(self.work, "stop")

    def empty_table(self) -> None:
        services(self.work, "client", f"drop {TABLE}", f"create {TABLE} {','.join(self.families)}")

    def load(self) -> float:
        """Return the seconds of the puts alone, without starting Java or connecting."""
        self.empty_table()
        columns = [f"{family}:{name}" for family, names in self.families.items() for name in names]
        # The client takes words, so it is given a path with no spaces, from the cluster's folder.
        return float(
            services(self.work, "client", " ".join(["load", TABLE, "../rows.tsv", *columns]))
        )

    def check(self, rows: int) -> None:
        if (
            services(self.work, "client", f"totals {TABLE}")
            != f"{rows} {rows * len(POSITIONS)} 0\n"
        ):
            sys.exit("some cells were not saved")
