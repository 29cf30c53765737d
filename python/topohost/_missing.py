"""Saying how to install a module that an import did not find."""

from __future__ import annotations

import importlib.util
import os
import shlex
import sys
import sysconfig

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


def advice(error: BaseException | None) -> str:
    """Return what to do about a missing module among the causes of `error`, or nothing."""
    seen = []
    while error is not None and error not in seen:
        if isinstance(error, ModuleNotFoundError) and error.name:
            return advice_on(error.name)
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
    command = install_command(PACKAGES.get(module, PACKAGES.get(top, top)))
    return f"{said} Unless that is a file of yours or a misspelling, install it:\n    {command}"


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
