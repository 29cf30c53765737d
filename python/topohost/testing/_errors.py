"""What a test is told when something goes wrong."""

from __future__ import annotations

import dataclasses
import difflib
import reprlib
from collections.abc import Iterable, Sequence
from typing import Any

SHOWN_LETTERS = 3


@dataclasses.dataclass(frozen=True)
class DeadLetter:
    """A tuple that a component could not process.

    `detail` is the function's traceback, if it raised, and `place` names the input row.
    """

    component: str
    error: str
    detail: str
    place: str
    tuple: dict[str, Any]

    def __str__(self) -> str:
        brief = reprlib.Repr()
        brief.maxstring, brief.maxother = 200, 200
        values = ", ".join(f"{field!r}: {brief.repr(v)}" for field, v in self.tuple.items())
        place = f", on {self.place}" if self.place else ""
        return (
            f'"{self.component}"{place}: {self.error}\ntuple: {{{values}}}\n{self.detail}'.strip()
        )


class RunError(Exception):
    """The topology could not be run, or failed while running. The message is the host's."""


class TopologyError(RunError):
    """The topology is wrong, and nothing was started."""


class DeadLettersError(RunError):
    """There are dead letters, which the test did not expect. `letters` has those of the step."""

    def __init__(self, letters: Sequence[DeadLetter], note: str = "") -> None:
        super().__init__(letters, note)
        self.letters = list(letters)

    def __str__(self) -> str:
        count, more = len(self.letters), len(self.letters) - SHOWN_LETTERS
        paragraphs = [
            f"{count} dead letter{'s' * (count > 1)}; "
            "a test that wants them passes expect_dead_letters=True",
            *map(str, self.letters[:SHOWN_LETTERS]),
            f"… and {more} more" if more > 0 else "",
            self.args[1],
        ]
        return "\n\n".join(filter(None, paragraphs))


class Unknown(KeyError):
    """A name is not among those that there are."""

    def __init__(self, what: str, name: object, choices: Iterable[str]) -> None:
        super().__init__(what, name, sorted(choices))

    def __str__(self) -> str:
        what, name, choices = self.args
        nearest = difflib.get_close_matches(str(name), choices, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        return f"there is no {what} {name!r}. There are: {', '.join(choices) or 'none'}.{hint}"
