"""Saying what to do when an import fails, or a function looks for a terminal."""

from __future__ import annotations

import importlib.util
import json
import os
import shlex
import sys
import sysconfig
import traceback
from pathlib import Path

# Well-known modules whose packages are named otherwise.
PACKAGES = {
    "Bio": "biopython",
    "Crypto": "pycryptodome",
    "MySQLdb": "mysqlclient",
    "OpenSSL": "pyOpenSSL",
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fitz": "pymupdf",
    "git": "GitPython",
    "google.protobuf": "protobuf",
    "jwt": "PyJWT",
    "kafka": "kafka-python",
    "magic": "python-magic",
    "pkg_resources": "setuptools",
    "psycopg2": "psycopg2-binary",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "PyYAML",
    "zmq": "pyzmq",
}
NO_TERMINAL = (
    "A function has no terminal for pdb in a run. Call it from a test, "
    "or stop at its breakpoint on a dead letter with: topohost debug"
)


def advice(error: BaseException | None) -> str:
    """Return what to do about `error` or one of its causes, or nothing."""
    seen = []
    while error is not None and error not in seen:
        if isinstance(error, ModuleNotFoundError) and error.name:
            return advice_on(error.name)
        if isinstance(error, ImportError) and "no known parent package" in str(error.msg):
            return advice_on_relative_import(error)
        if type(error).__name__ == "BdbQuit":
            return NO_TERMINAL
        seen.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return ""


def advice_on(module: str) -> str:
    said = f"The interpreter {sys.executable} has no module {module!r}."
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or top.startswith("_"):
        return f'{said} It is a part of Python that this one lacks; choose another "interpreter".'
    if top in sys.modules and module not in PACKAGES:
        found = getattr(sys.modules[top], "__file__", None) or "a folder without __init__.py"
        return f"{said} It has {top!r}, from {found}; check the name, and that package's version."
    if folder := folder_with(top):
        return f"{said} It is in {folder}, so give the component {search_path(folder)}."
    command = install_command(PACKAGES.get(module, PACKAGES.get(top, top)))
    return f"{said} Unless that is a file of yours or a misspelling, install it:\n    {command}"


def folder_with(module: str) -> Path | None:
    """Look where a project's own code may be: in src, or above the function's file."""
    here = Path.cwd()
    above = [folder for folder in Path(sys.path[0]).parents if folder.is_relative_to(here.parent)]
    for folder in (here / "src", *above):
        if any(map(os.path.isfile, (folder / module / "__init__.py", folder / f"{module}.py"))):
            return folder
    return None


def advice_on_relative_import(error: ImportError) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    file = Path(frames[-1].filename if frames else "").absolute()
    root = file.parent.parent
    while root != root.parent and (root / "__init__.py").exists():
        root = root.parent
    module = ".".join(file.relative_to(root).with_suffix("").parts)
    function = sys.argv[-1].rpartition(":")[2]
    if not sys.argv[-1].endswith(f"{file.name}:{function}"):
        return ""  # It is not the function's own file.
    keys = f'"python": {json.dumps(f"{module}:{function}")}'
    if root != Path.cwd():
        keys += f", {search_path(root)}"
    return f"A file with relative imports must be named as a module: {keys}"


def search_path(folder: Path) -> str:
    return f'"env": {json.dumps({"PYTHONPATH": os.path.relpath(folder)})}'


def install_command(package: str) -> str:
    python, package = shlex.quote(sys.executable), shlex.quote(package)
    in_venv = sys.prefix != sys.base_prefix
    is_managed = os.path.exists(os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED"))
    if is_managed and not in_venv:  # pip would refuse.
        venv = shlex.quote(os.path.abspath(".venv"))
        return f"{python} -m venv {venv} && {venv}/bin/python3 -m pip install msgpack {package}"
    if importlib.util.find_spec("pip"):
        return f"{python} -m pip install {package}"
    if in_venv and is_made_by_uv():
        return f"uv pip install --python {python} {package}"
    return f"{python} -m ensurepip && {python} -m pip install {package}"


def is_made_by_uv() -> bool:
    with open(os.path.join(sys.prefix, "pyvenv.cfg"), encoding="utf-8") as settings:
        return any(line.startswith("uv =") for line in settings)
