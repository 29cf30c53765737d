"""Reading a job's results, and checking them."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from running import Failed

HEADER = b"word\tcount"  # A sink that writes a table may begin with this.


def parse(result: bytes) -> tuple[str, int]:
    try:
        key, count = result.split(b"\t")
        return key.decode(), int(count)
    except ValueError:
        raise Failed(f"the result {result!r} is not a key, a tab and a count") from None


def result_files(sink: Path) -> Iterator[Path]:
    """A hidden file is one that its engine has not yet committed."""
    return (path for path in sink.rglob("[!.]*") if path.is_file())


def results_in(sink: Path) -> Iterator[bytes]:
    for path in result_files(sink):
        with open(path, "rb") as file:
            yield from (line for line in file if not line.startswith(HEADER))


class Tally:
    """Checks that the highest count of each key is its answer."""

    def __init__(self, answers: Mapping[str, int]) -> None:
        self.answers = answers
        self.unanswered = set(answers)

    def add(self, results: Iterable[bytes]) -> None:
        for key, count in map(parse, results):
            answer = self.answers.get(key, 0)
            if count == answer:
                self.unanswered.discard(key)
            elif count > answer:
                raise Failed(f"{key!r} was counted {count} times, and its answer is {answer}")

    def check(self) -> None:
        if self.unanswered:
            key = min(self.unanswered)
            raise Failed(
                f"{len(self.unanswered):,} of {len(self.answers):,} keys did not reach their "
                f"counts, such as {key!r} with {self.answers[key]}"
            )
