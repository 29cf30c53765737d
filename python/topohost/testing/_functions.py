"""Taking a function that a topology dict holds to the process that will run it.

It is pickled beside a small file that loads it, and the topology names that file.
"""

from __future__ import annotations

import inspect
import io
import linecache
import marshal
import pickle
import re
import sys
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from topohost._declare import declaration_of
from topohost.testing._errors import TopologyError

LOADER = """\
import linecache, pickle, sys

with open(__file__ + ".pickle", "rb") as file:
    sys.path[:], sources = pickle.load(file)
    linecache.cache.update(sources)
    function, scopes = pickle.load(file)
for annotated, names in scopes:
    for name, value in names.items():
        annotated.__globals__.setdefault(name, value)
globals()[{name!r}] = function
"""


def ship(function: Callable[..., Any], component: str, folder: Path) -> str:
    """Write the files for `function` in a new folder, and return its FILE:FUNCTION."""
    name = re.sub(r"\W", "", getattr(function, "__name__", "")) or "function"
    # A notebook's cells are in no file, so tracebacks could not show their lines.
    sources = {f: entry for f, entry in list(linecache.cache.items()) if entry[1:2] == (None,)}
    folder.mkdir()
    path = folder / "_from_the_test.py"
    path.write_text(LOADER.format(name=name), encoding="utf-8")
    search = [str(Path(entry).absolute()) for entry in sys.path]
    Path(f"{path}.pickle").write_bytes(pickle.dumps((search, sources)) + dump(function, component))
    return f"{path}:{name}"


def dump(function: Callable[..., Any], component: str) -> bytes:
    home = sys.modules.get(getattr(function, "__module__", None) or "")
    try:
        import cloudpickle
    except ImportError:
        return dump_by_name(function, home, component)

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, types.CodeType):  # cloudpickle would drop the name of its file.
                return marshal.loads, (marshal.dumps(value),)
            return super().reducer_override(value)

    # Importing a test's module would miss what it has patched, and run all its imports.
    by_value = is_test(home) and home.__name__ not in cloudpickle.list_registry_pickle_by_value()  # type: ignore[union-attr]
    if by_value:
        cloudpickle.register_pickle_by_value(home)
    try:
        scopes = [(f, names) for f in functions_of(function) if (names := annotation_names(f))]
        Pickler(pickled := io.BytesIO()).dump((function, scopes))
        return pickled.getvalue()
    except Exception as error:
        raise TopologyError(
            f'the function of "{component}" cannot be sent to its process: {error}. '
            "Make what it uses inside it, or put it in a file and name that"
        ) from error
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(home)


def dump_by_name(function: Any, home: types.ModuleType | None, component: str) -> bytes:
    try:
        if home is not None and home.__name__ != "__main__":
            return pickle.dumps((function, []))
    except (pickle.PicklingError, AttributeError, TypeError):
        pass
    raise TopologyError(
        f'the function of "{component}" cannot be imported by its name, so sending it to its '
        f"process needs cloudpickle: {sys.executable} -m pip install cloudpickle"
    )


def is_test(module: types.ModuleType | None) -> bool:
    if module is None:
        return False
    name = module.__name__.rpartition(".")[2]
    return name.startswith("test_") or name.endswith("_test") or name == "conftest"


def functions_of(holder: Any) -> Iterator[types.FunctionType]:
    """Yield the functions whose annotations the SDK may read."""
    declaration = declaration_of(holder)
    kind = holder if isinstance(holder, type) else type(holder)
    members = [member for base in kind.__mro__ for member in vars(base).values()]
    for found in (holder, declaration.on_timer, *members):
        found = getattr(found, "__func__", None) or getattr(found, "func", found)
        if inspect.isfunction(found) and inspect.isfunction(found := inspect.unwrap(found)):
            yield found


def annotation_names(function: types.FunctionType) -> dict[str, Any]:
    """Return the globals that annotations name as text, which cloudpickle takes to be unused."""
    texts = [text for text in function.__annotations__.values() if isinstance(text, str)]
    names = re.findall(r"(?<![\w.])\w+", " ".join(texts))
    return {name: function.__globals__[name] for name in names if name in function.__globals__}
