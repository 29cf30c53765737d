"""Compile the topohost command into the wheel, as a script that installers put on PATH.

TOPOHOST_TARGET chooses another machine than this one, such as darwin/arm64, or with "sdk" a wheel
that has no command and needs no Go.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so any C library will do. Go 1.26 needs macOS 12.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
}
GO_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
SDK_ONLY = "sdk"

WITHOUT_GO = f"""\
  - Install a wheel, which needs no Go. `make dist` builds them, on any machine that has Go.
  - For the Python package alone, with no command, install again with TOPOHOST_TARGET={SDK_ONLY}."""


class CommandHook(BuildHookInterface[Any]):
    scratch: tempfile.TemporaryDirectory[str] | None = None

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            refuse("a source archive of this folder would lack the Go code. Build a wheel instead.")
        target = chosen_target()
        if target == SDK_ONLY:
            return
        self.scratch = tempfile.TemporaryDirectory(prefix="topohost-")
        command = Path(self.scratch.name, "topohost")
        compile_command(Path(self.root).resolve().parent, target, command)
        build_data["shared_scripts"][str(command)] = command.name
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{PLATFORM_TAGS[target]}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if self.scratch:
            self.scratch.cleanup()


def chosen_target() -> str:
    known = ", ".join(PLATFORM_TAGS)
    if target := os.environ.get("TOPOHOST_TARGET"):
        if target not in (*PLATFORM_TAGS, SDK_ONLY):
            refuse(f"TOPOHOST_TARGET is {target!r}. It can be {known} or {SDK_ONLY}.")
        return target
    # Python's machine and not Go's, because pip judges the wheel by it. Under Rosetta they differ.
    machine = platform.machine().lower()
    target = f"{sys.platform}/{GO_ARCHITECTURES.get(machine, machine)}"
    if target not in PLATFORM_TAGS:
        refuse(
            f"the command is built for {known}, and this is {target}. On Windows, use WSL.\n"
            f"For the Python package alone, install again with TOPOHOST_TARGET={SDK_ONLY}."
        )
    return target


def compile_command(repository: Path, target: str, command: Path) -> None:
    if not (repository / "cmd" / "topohost").is_dir():
        refuse(
            f"the Go code is not in {repository}, above the folder python. Do one of these:\n"
            f"  - Install from a whole clone of the repository, or from its git URL.\n{WITHOUT_GO}"
        )
    go = f"Go {go_version(repository)} or later"
    if not shutil.which("go"):
        refuse(
            f"building the command needs {go}, and there is no `go` on PATH. Do one of these:\n"
            f"  - Get Go from https://go.dev/dl/ or a package manager, and install again.\n"
            f"{WITHOUT_GO}"
        )
    system, architecture = target.split("/")
    # The compiler's settings are those of `make build`, so that the two share Go's cache.
    build = ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", str(command), "./cmd/topohost"]
    variables = os.environ | {"CGO_ENABLED": "0", "GOOS": system, "GOARCH": architecture}
    variables |= {"GOAMD64": "v1", "GOARM64": "v8.0"}  # The tag promises the oldest processors too.
    if subprocess.run(build, cwd=repository, env=variables).returncode != 0:
        refuse(
            "`go build` failed, for the reason above. Do one of these:\n"
            f"  - Mend that. The build needs {go}, and a network to fetch Go modules.\n{WITHOUT_GO}"
        )


def go_version(repository: Path) -> str:
    lines = (repository / "go.mod").read_text(encoding="utf-8").splitlines()
    return next(line.split()[1] for line in lines if line.startswith("go "))


def refuse(why: str) -> NoReturn:
    """End the build with no traceback, so that the installer shows only the reason."""
    sys.exit(f"topohost: {why}")
