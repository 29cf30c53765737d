"""What a host that watches needs to know: the user's own files, and the libraries that they use."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib.util
import inspect
import itertools
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator

INDENTED_IMPORT = re.compile(rb"^[ \t]+(?:from|import)[ \t]", re.MULTILINE)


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
    if source in libraries:  # The function itself is installed.
        libraries.clear()
        files.add(str(sys.modules[source].__file__))
    files = with_later_imports(files)
    for path in files:
        forget_bytecode(path)
    return {"files": sorted(files), "libraries": libraries}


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


def with_later_imports(loaded: set[str]) -> set[str]:
    """Add the neighbours that are imported inside functions, and so perhaps not yet.

    They are parsed, so that a syntax error in one keeps this code from replacing the old.
    """
    files, unread = set(loaded), [path for path in loaded if path.endswith(".py")]
    while unread:
        path = unread.pop()
        with contextlib.suppress(OSError), open(path, "rb") as file:
            text = file.read()
            if path not in loaded or INDENTED_IMPORT.search(text):
                found = set(imported_files(path, ast.parse(text, path))) - files
                files |= found
                unread += found
    return files


def imported_files(path: str, code: ast.AST) -> Iterator[str]:
    here = os.path.dirname(path)
    for node in ast.walk(code):
        if not isinstance(node, (ast.Import, ast.ImportFrom)):
            continue
        folders, names = [here, os.getcwd()], [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{name}" for name in names]
            if node.level:
                folders = [os.path.normpath(os.path.join(here, *[".."] * (node.level - 1)))]
        for base, name in itertools.product(folders, names):
            for part in filter(None, name.split(".")):
                base = os.path.join(base, part)
                yield from filter(os.path.isfile, (f"{base}.py", f"{base}{os.sep}__init__.py"))


def preload(libraries: list[str]) -> None:
    """Import what the next version of the code is likely to, while the last one still runs."""
    for name in libraries:
        # If it matters, the user's own import fails too, and says why.
        with contextlib.suppress(Exception):
            importlib.import_module(name)
