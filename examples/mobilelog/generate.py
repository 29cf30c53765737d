"""Write made-up mobile internet logs: python3 generate.py DIR RECORDS [SEED].

The same arguments give the same files. Addresses and hosts are those reserved for examples.
"""

import random
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice
from pathlib import Path

FILE_RECORDS = 50_000
RECORDS_PER_SUBSCRIBER = 20
MEAN_GAP_MS = 20
OPENING = datetime(2014, 1, 9, 8, 59, 58)
SITES = ("www.example.com", "maps.example.net", "music.example.org", "cdn.example.net")
BROWSERS = ("Mozilla/5.0 (iPhone; CPU OS 7_0)", "Dalvik/1.6.0 (Linux; U)", "UC浏览器/9.5", "")


@lru_cache(maxsize=64)
def spell_second(second: int) -> str:
    return str(OPENING + timedelta(seconds=second))


def spell(ms: int) -> str:
    return f"{spell_second(ms // 1000)}.{ms % 1000:03}"


def records(count: int, seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    bits = rng.getrandbits
    subscribers = max(count // RECORDS_PER_SUBSCRIBER, 10)
    # The job drops these columns, so a few thousand variations of them will do.
    unused = {
        width: ["|".join(str(bits(10)) for _ in range(width)) for _ in range(4096)]
        for width in (4, 14)
    }
    now = 0
    for _ in range(count):
        now += rng.randrange(1, 2 * MEAN_GAP_MS)
        user = int(subscribers * rng.random() ** 3)  # A few people make much of the traffic.
        site = SITES[bits(2)]
        yield (
            f"{spell(now)}|{spell(now + bits(8))}|{spell(now + 256 + bits(12))}|{bits(10)}"
            f"|192.0.2.{bits(8)}|192.0.2.{bits(8)}|198.51.100.{bits(8)}|203.0.113.{bits(8)}"
            f"|{unused[4][bits(12)]}|{1024 + bits(15)}|{(80, 443)[bits(1)]}|{unused[14][bits(12)]}"
            f"|00101{user:010}|100{user:08}|http://{site}/page/{bits(23)}?from={bits(6)}|{site}"
            f"|{('cmnet', 'cmwap')[bits(1)]}|{BROWSERS[bits(2)]}\n"
        )


def generate(folder: Path, count: int, seed: int = 1) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    lines = records(count, seed)
    for number in range(-(-count // FILE_RECORDS)):
        with open(folder / f"access-{number:04}.TXT", "w", encoding="utf-8", newline="") as file:
            file.writelines(islice(lines, FILE_RECORDS))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    generate(Path(sys.argv[1]), *map(int, sys.argv[2:]))
