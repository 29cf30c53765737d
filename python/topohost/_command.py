"""Finding the topohost command that was installed with this module."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from typing import NoReturn


def find_command() -> str | None:
    folders = [
        os.path.dirname(sys.executable),
        sysconfig.get_path("scripts"),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
    ]
    found = shutil.which("topohost", path=os.pathsep.join(folders)) or shutil.which("topohost")
    return found and os.path.abspath(found)


def hand_over(arguments: list[str]) -> NoReturn:
    if command := find_command():
        os.execv(command, [command, *arguments])
    sys.exit(
        f"there is no topohost program beside {sys.executable} or on PATH; its wheel has one.\n"
        "A host runs a function as: python3 -m topohost FILE:FUNCTION [SETTINGS]"
    )
