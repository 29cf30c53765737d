"""Reading an audit log, and how usual an access is for its user."""

import math
import re
from collections import Counter
from dataclasses import dataclass

LINE = re.compile(
    r"(?P<at>\S+ \S+) .*\baudit: .*\bugi=(?P<user>[^\s/@]+).*\bcmd=(?P<command>\S+)"
    r"\s+src=(?P<path>.*?)\s+dst="
)

# How often each user has shown each trait. "all" counts the accesses.
Profiles = dict[str, Counter[str]]


@dataclass
class Access:
    at: str
    user: str
    command: str
    path: str


def read(line: str) -> Access | None:
    found = LINE.match(line)
    return Access(**found.groupdict()) if found else None


def traits(access: Access) -> list[str]:
    folder, quarter = "/".join(access.path.split("/")[:3]), int(access.at[11:13]) // 6
    return [f"command {access.command}", f"folder {folder}", f"quarter of the day {quarter}"]


def surprise(profiles: Profiles, access: Access) -> float:
    """Return the bits of information in an access. Nothing is surprising of an unknown user."""
    seen = profiles.get(access.user, Counter())
    return sum(math.log2((seen["all"] + 1) / (seen[trait] + 1)) for trait in traits(access))
