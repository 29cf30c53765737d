"""The smallest DRPC function."""

import topohost


@topohost.bolt(emits=["result"])
def exclaim(text: str) -> str:
    return text + "!"
