"""The Python of topohost's `state`."""

import topohost


@topohost.bolt(emits=["result"])
def count(value: str, state: dict[str, int]) -> str:
    n = state["n"] = state.get("n", 0) + 1
    return f"{value}\t{n}"
