import os
import time
from pathlib import Path

import topohost


def moody(args: str) -> object:
    if args == "die":
        os._exit(7)
    if args == "retry":
        raise topohost.Retry("the store is down")
    if args == "reject":
        raise topohost.Reject("not that")
    if args == "raise":
        raise KeyError("fig")
    return {"nothing": None, "map": {"n": [1, 2.5]}}.get(args, args.upper())


def nonempty(args: list[str]) -> list[str]:
    return [text.upper() for text in args if not text.startswith("skip")]


def gated(args: str) -> str:
    with open("seen", "a") as seen:
        print(args, file=seen)
    while not Path(args.split("#")[0]).exists():
        time.sleep(0.01)
    return args
