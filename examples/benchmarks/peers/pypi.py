"""Installing a Python engine, and starting several of its processes."""

import shlex
import subprocess
import venv
from collections.abc import Sequence
from pathlib import Path

from side import Unavailable


def python_with(folder: Path, *requirements: str) -> Path:
    """Return the Python of an environment that has just these."""
    python, stamp = folder / "bin/python3", folder / "installed.txt"
    if not stamp.exists() or stamp.read_text().split() != list(requirements):
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        pip = subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *requirements],
            capture_output=True,
            text=True,
        )
        if pip.returncode:
            raise Unavailable(pip.stderr.strip())
        stamp.write_text("\n".join(requirements))
    return python


def together(first: Sequence[str | Path], second: Sequence[str | Path]) -> list[str]:
    """Return a command that runs both at once, and fails if either does."""
    one, other = (shlex.join(map(str, command)) for command in (first, second))
    return ["sh", "-c", f"{one} & {other} && wait $!"]
