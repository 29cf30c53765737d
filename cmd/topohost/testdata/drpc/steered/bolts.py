import time
from pathlib import Path


def words(line: str):
    """Split a line. One such as "await x" leaves the file x.reached, and waits for the file x."""
    if line.startswith("await "):
        line = line.removeprefix("await ")
        Path(line + ".reached").write_text("yes")
        while not Path(line).exists():
            time.sleep(0.01)
    yield from line.split()
