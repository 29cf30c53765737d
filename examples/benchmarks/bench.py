"""Measure topohost against plain Python, and check that both give the same results.

`make bench` runs this with msgpack installed. docs/performance.md explains the figures.
"""

import argparse
import os
import platform
import sys
from pathlib import Path

from calls import Calls
from collecting import Collecting
from harness import Bench
from keeping import Keeping
from main_job import MainJob
from open_page import OpenPage
from others import Others
from querying import Querying
from reloading import Reloading
from serving import Serving
from sharing import Sharing
from streams import Streams

# Each part is the method of that name.
PARTS: dict[str, type[Bench]] = {
    **dict.fromkeys(("alerts", "full", "scale", "latency", "start", "idle"), MainJob),
    **dict.fromkeys(("guarantee", "counter", "restart"), Keeping),
    **dict.fromkeys(("scoring", "concurrent"), Calls),
    "reload": Reloading,
    "ui": OpenPage,
    "drpc": Serving,
    "kafka": Streams,
    "cluster": Sharing,
    "collect": Collecting,
    "cep": Querying,
    **dict.fromkeys(("pystorm", "awk", "ruby", "acker", "hbase"), Others),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topohost", type=Path, help="the binary")
    parser.add_argument("work", type=Path, help="a folder for logs and state, of about 10 GB")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--profile", action="store_true", help="in cluster, write one host's CPU profiles to work"
    )
    args = parser.parse_args()
    Bench.profile = args.profile
    args.work.mkdir(parents=True, exist_ok=True)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {args.records:,} records")
    for part in args.only:
        bench = PARTS[part](args.topohost.resolve(), args.work.resolve(), args.records, args.rounds)
        getattr(bench, part)()
        sys.stdout.flush()


if __name__ == "__main__":
    main()
