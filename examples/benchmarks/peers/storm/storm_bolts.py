"""Storm's Python bolts, on its own storm.py: python3 -m storm_bolts NAME."""

import sys
from collections import Counter

import storm


def emit(anchor: storm.Tuple, *values: object) -> None:
    """storm.emit waits to hear which tasks got the tuple. The protocol lets a bolt do without."""
    storm.sendMsgToParent(
        {"command": "emit", "anchors": [anchor.id], "tuple": values, "need_task_ids": False}
    )


class Parse(storm.BasicBolt):
    def process(self, line: storm.Tuple) -> None:
        columns = line.values[0].split("|")
        emit(line, f"{columns[29]} {columns[0][:10]}T{columns[0][11:13]}")


class Threshold(storm.BasicBolt):
    def process(self, counted: storm.Tuple) -> None:
        key, count = counted.values
        if count > 2:
            emit(counted, key, count)


class Count(storm.BasicBolt):
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def process(self, record: storm.Tuple) -> None:
        word = record.values[0]
        self.counts[word] += 1
        emit(record, word, self.counts[word])


if __name__ == "__main__":
    bolts: dict[str, storm.BasicBolt] = {
        "parse": Parse(),
        "threshold": Threshold(),
        "count": Count(),
    }
    bolts[sys.argv[1]].run()
