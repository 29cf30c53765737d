"""The input of each work, and its right answers, which are counted here without any engine."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from string import ascii_lowercase

from side import Work

from harness import input_folder, logs

# `state` is timed between commits, so the fastest side must need several.
RECORDS: dict[Work, int] = {"alerts": 1_000_000, "words": 20_000_000, "state": 5_000_000}
KINDS_OF_WORD = 100_000
WORD_FILES = 10


@dataclass(frozen=True)
class Workload:
    work: Work
    folder: Path
    records: int  # Where a line has several words, each is a record.
    records_per_line: int
    keys: Callable[[str], Iterable[str]]  # What one line adds 1 to.
    least: int  # The lowest count that is a result.

    def lines(self) -> Iterator[str]:
        for path in sorted(self.folder.glob("*.TXT")):
            yield from path.read_text("utf-8").splitlines()

    def answers(self, lines: Iterable[str]) -> dict[str, int]:
        counts = Counter(key for line in lines for key in self.keys(line))
        return {key: count for key, count in counts.items() if count >= self.least}

    def beginning(self, records: int) -> "Workload":
        """Return the same work on the first records only."""

        def fill(folder: Path) -> None:
            folder.mkdir(exist_ok=True)
            lines = islice(self.lines(), records // self.records_per_line)
            (folder / "beginning.TXT").write_text("".join(f"{line}\n" for line in lines), "utf-8")

        folder = input_folder(self.folder.with_name(f"{self.folder.name}-first-{records}"), fill)
        return Workload(self.work, folder, records, self.records_per_line, self.keys, self.least)


def workload(work: Work, scale: float, inputs: Path) -> Workload:
    records = int(round(RECORDS[work] * scale, -2))
    if work == "alerts":
        return Workload(work, logs(inputs, records), records, 1, subscriber_and_hour, least=3)
    width = 10 if work == "words" else 1
    folder = input_folder(
        inputs / f"{work}-{records}", lambda folder: write_words(folder, records, width)
    )
    return Workload(work, folder, records, width, str.split, least=1)


def subscriber_and_hour(line: str) -> list[str]:
    columns = line.split("|")
    day, clock = columns[0].split()
    return [f"{columns[29]} {day}T{clock[:2]}"]


def write_words(folder: Path, count: int, width: int) -> None:
    """As in a language, the nth word is 1/n as common as the first, and rare words are longer."""
    rng = random.Random(1)
    vocabulary: dict[str, None] = {}
    while len(vocabulary) < KINDS_OF_WORD:
        length = 2 + len(vocabulary).bit_length() // 3 + rng.randrange(3)
        vocabulary["".join(rng.choices(ascii_lowercase, k=length))] = None
    weights = list(accumulate(1 / rank for rank in range(1, KINDS_OF_WORD + 1)))
    folder.mkdir(exist_ok=True)
    for number in range(WORD_FILES):
        words = rng.choices(list(vocabulary), cum_weights=weights, k=count // WORD_FILES)
        lines = (" ".join(words[at : at + width]) + "\n" for at in range(0, len(words), width))
        (folder / f"words-{number}.TXT").write_text("".join(lines))
