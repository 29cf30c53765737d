"""One counter, kept in two ways."""

counts: dict[str, int] = {}


def in_a_dict(line: str) -> tuple[str, int]:
    n = counts[line] = counts.get(line, 0) + 1
    return line, n


def in_state(line: str, state: dict[str, int]) -> tuple[str, int]:
    n = state["n"] = state.get("n", 0) + 1
    return line, n
