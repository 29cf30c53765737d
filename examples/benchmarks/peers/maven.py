"""Installing the jars of a JVM engine."""

import shutil
import subprocess
from pathlib import Path

from side import Unavailable


def jars_of(pom: Path, folder: Path) -> Path:
    """Return the folder, with just what the pom depends on."""
    stamp = folder / "installed.xml"
    if not stamp.exists() or stamp.read_bytes() != pom.read_bytes():
        shutil.rmtree(folder, ignore_errors=True)
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={folder}"]
        run_tool("mvn", "--quiet", "--batch-mode", "--file", pom, *goal)
        shutil.copy(pom, stamp)
    return folder


def run_tool(program: str, *args: str | Path) -> None:
    if not shutil.which(program):
        raise Unavailable(f"{program} is not on the PATH")
    result = subprocess.run([program, *args], capture_output=True, text=True)
    if result.returncode:
        raise Unavailable(f"{program} failed: {(result.stdout + result.stderr).strip()}")
