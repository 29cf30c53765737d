"""Parse an HDFS audit log, and score each access against its user's profile."""

import json
from collections import Counter
from pathlib import Path

import topohost
from behaviour import Access, Profiles, read, surprise


@topohost.bolt
def parse(line: str) -> Access:
    access = read(line)
    if access is None:
        raise topohost.Reject("this is not a line of an audit log")
    return access


@topohost.bolt(emits=["surprise"])
class Scorer:
    def __init__(self, model: Path) -> None:
        if not model.exists():
            raise FileNotFoundError(f"there is no {model}; make it with: python3 learn.py")
        self.model, self.version = model, 0
        self.profiles: Profiles = {}
        self.reload()

    def __call__(self, at: str, user: str, command: str, path: str) -> float:
        return round(surprise(self.profiles, Access(at, user, command, path)), 2)

    @topohost.tick(seconds=0.5)
    def reload(self) -> None:
        version = self.model.stat().st_mtime_ns
        if version != self.version:
            stored = json.loads(self.model.read_text())
            self.profiles = {user: Counter(seen) for user, seen in stored.items()}
            self.version = version
            print(f"loaded the profiles of {len(self.profiles)} users")
