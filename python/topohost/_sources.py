"""What a host that watches needs to know: the user's own files, and the libraries that they use."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import inspect
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator

IMPORT = re.compile(rb"^[ \t]+(?:from|import)[ \t]+(\w[\w.]*)", re.MULTILINE)


def sources(target: str) -> dict[str, list[str]]:
    """Sort the modules that have been imported into files to watch and libraries to preload."""
    source = target.rpartition(":")[0]
    files = {os.path.abspath(source)} if source.endswith(".py") else set()
    libraries = []
    for name, module in list(sys.modules.items()):
        # Not getattr, which would make a lazy module load.
        path = inspect.getattr_static(module, "__file__", None)
        if not isinstance(path, str) or name == "__main__":
            continue
        if is_installed(path):
            libraries.append(name)
        else:
            files.add(os.path.abspath(path))
            forget_bytecode(path)
    if source in libraries:  # The function itself is installed.
        libraries.clear()
        files.add(str(sys.modules[source].__file__))
    return {"files": sorted(with_later_imports(files)), "libraries": libraries}


def forget_bytecode(path: str) -> None:
    """The cache would hide a second edit within the same second, if it kept the size."""
    with contextlib.suppress(OSError):
        os.remove(importlib.util.cache_from_source(path))


def is_installed(path: str) -> bool:
    return path.startswith(installed_folders()) or "/site-packages/" in path


@functools.cache
def installed_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), os.path.dirname(__file__), *site.getsitepackages()]
    return tuple(os.path.join(folder, "") for folder in folders)


def with_later_imports(files: set[str]) -> set[str]:
    """Add the neighbours that are imported inside functions, and so perhaps not yet."""
    unread = list(files)
    while unread:
        found = set(later_imports(unread.pop())) - files
        files |= found
        unread += found
    return files


def later_imports(path: str) -> Iterator[str]:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        for name in IMPORT.findall(file.read()):
            for folder in (os.path.dirname(path), os.getcwd()):
                base = os.path.join(folder, *name.decode().split("."))
                yield from filter(os.path.isfile, (f"{base}.py", f"{base}{os.sep}__init__.py"))


def preload(libraries: list[str]) -> None:
    """Import what the next version of the code is likely to, while the last one still runs."""
    for name in libraries:
        # If it matters, the user's own import fails too, and says why.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
