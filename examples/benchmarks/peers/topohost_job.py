"""The Python of topohost's `alerts` and `state`."""

import topohost


@topohost.bolt(emits=["MSISDN", "START_TIME"])
def parse(line: str) -> tuple[str, str]:
    """Like the peers' jobs, this passes on only what is counted by."""
    columns = line.split("|")
    return columns[29], columns[0]


@topohost.bolt(emits=["result"])
def count(value: str, state: dict[str, int]) -> str:
    n = state["n"] = state.get("n", 0) + 1
    return f"{value}\t{n}"
