"""A word count on pystorm. The argument names the component to run."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

from pystorm import Bolt, ReliableSpout, Tuple


class Sentences(ReliableSpout):
    def initialize(self, conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.lines = enumerate(Path(conf["path"]).read_text(encoding="utf-8").splitlines())

    def next_tuple(self) -> None:
        for number, line in self.lines:
            self.emit([line], tup_id=number)
            return


class Split(Bolt):
    def process(self, tup: Tuple) -> None:
        for word in tup.values[0].split():
            self.emit([word])


class Count(Bolt):
    def initialize(self, conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.counts: Counter[str] = Counter()

    def process(self, tup: Tuple) -> None:
        word = tup.values[0]
        self.counts[word] += 1
        self.emit([word, self.counts[word]])


if __name__ == "__main__":
    globals()[sys.argv[1]]().run()
