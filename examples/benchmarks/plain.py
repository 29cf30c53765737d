"""The mobilelog job without a host: python3 plain.py DIR [FILE.db].

It is the baseline, so it is written for speed: one loop, no checks, and the hour
cut from the text of the time. With FILE.db it also saves both tables to SQLite.
It prints the alerts, which is how the benchmark knows the right answer.
"""

import sqlite3
import sys
from operator import itemgetter
from pathlib import Path

LIMIT = 2
FIELDS = 15
START_TIME, MSISDN = 0, 10
keep = itemgetter(0, 1, 2, 4, 6, 12, 5, 7, 13, 28, 29, 30, 31, 32, 33)


def open_database(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    fields = ", ".join(f"field{i}" for i in range(FIELDS))
    database.executescript(f"""
        pragma journal_mode = wal; pragma synchronous = normal; pragma cache_size = -262144;
        create table log (key primary key, {fields}) without rowid;
        create table alert (key primary key, count) without rowid;
    """)
    return database


def run(folder: Path, database: sqlite3.Connection | None) -> dict[tuple[str, str], int]:
    counts: dict[tuple[str, str], int] = {}
    alerts = {}
    for path in sorted(folder.glob("*.TXT")):
        rows = []
        with open(path, encoding="utf-8") as file:
            for line in file:
                record = keep(line[:-1].split("|"))
                key = record[MSISDN], record[START_TIME][:13]
                count = counts[key] = counts.get(key, 0) + 1
                if count > LIMIT:
                    alerts[key] = count
                if database:
                    rows.append((record[MSISDN] + record[START_TIME], *record))
        if database:
            database.executemany(f"replace into log values ({','.join('?' * (FIELDS + 1))})", rows)
            database.commit()
    if database:
        saved = (("".join(key), count) for key, count in alerts.items())
        database.executemany("replace into alert values (?, ?)", saved)
        database.commit()
        database.close()
    return alerts


if __name__ == "__main__":
    found = run(Path(sys.argv[1]), open_database(sys.argv[2]) if len(sys.argv) > 2 else None)
    sys.stdout.writelines(f"{user}{hour} {count}\n" for (user, hour), count in found.items())
