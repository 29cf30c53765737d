"""Prints a streamparse topology as JSON. Its arguments are the project and the topology's file."""

import ast
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def place(file: str, node: Any) -> Json:
    end = node.end_col_offset if node.end_lineno == node.lineno else None
    return {"file": file, "line": node.lineno, "start": node.col_offset, "end": end}


def find_places(cls: Any, file: str) -> dict[str, Json]:
    """Returns where the class (""), its attributes ("a") and their keywords ("a.par") are."""
    if cls.__module__ != Path(file).stem:
        file = getattr(sys.modules.get(cls.__module__), "__file__", None) or file
    places = {"": {"file": file, "line": 1}}
    for node in ast.walk(ast.parse(Path(file).read_bytes())):
        if not isinstance(node, ast.ClassDef) or node.name != cls.__name__:
            continue
        places[""] = place(file, node)
        for statement in node.body:
            if isinstance(statement, ast.Assign):
                target = statement.targets[0]
            elif isinstance(statement, ast.AnnAssign):
                target = statement.target
            else:
                continue
            name = getattr(target, "id", "?")
            places[name] = place(file, target)
            for keyword in getattr(statement.value, "keywords", []):
                places[f"{name}.{keyword.arg}"] = place(file, keyword.value)
    return places


def load(project: Path, file: Path) -> list[Any]:
    """Returns the topology classes in a file."""
    from streamparse.dsl.topology import Topology, TopologyType

    sys.path += [str(file.parent.parent / "src"), str(file.parent), str(project)]
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    # The name may be taken, as by src/wordcount.py beside topologies/wordcount.py.
    rival = importlib.util.find_spec(file.stem) if file.stem.isidentifier() else None
    if rival and rival.origin == str(file):
        sys.modules[file.stem] = module
    spec.loader.exec_module(module)
    found = [v for v in vars(module).values() if isinstance(v, TopologyType) and v is not Topology]
    return list(dict.fromkeys(found))


def import_root(cls: Any) -> str:
    """Returns the folder from which the class was imported."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if not file:
        return ""
    path = Path(os.path.abspath(file))
    return str(path.parents[cls.__module__.count(".") + (path.stem == "__init__")])


def describe_input(stream: Any, grouping: Any) -> Json:
    kind = next(name for name, value in vars(grouping).items() if value is not None)
    custom = grouping.custom_object
    return {
        "from": stream.componentId,
        "stream": stream.streamId,
        "grouping": kind,
        "fields": grouping.fields,
        "class": custom.full_class_name if custom else "",
        "args": len(custom.args_list) if custom else 0,
    }


def describe_part(topology: Any, spec: Any) -> Json:
    shell, java = spec.component_object.shell, spec.component_object.java_object
    return {
        "name": spec.name,
        "attribute": next((name for name, v in vars(topology).items() if v is spec), ""),
        "spout": spec.name in topology.thrift_spouts,
        "command": shell and [os.fspath(shell.execution_command), os.fspath(shell.script)],
        "root": import_root(spec.component_cls),
        "class": java.full_class_name if java else "",
        "par": json.dumps(spec.par),
        "config": spec.config,
        "outputs": [
            {"name": name, "fields": stream.output_fields, "direct": stream.direct}
            for name, stream in spec.outputs.items()
        ],
        "inputs": [describe_input(*pair) for pair in spec.inputs.items()],
    }


def describe(project: Path, file: Path) -> Json:
    classes = load(project, file)
    if not classes:
        return {"places": {"": {"file": str(file), "line": 1}}}
    topology = classes[0]
    places = find_places(topology, str(file))
    try:
        config = json.dumps(topology.config, allow_nan=False)
    except (TypeError, ValueError) as error:
        failure = f"config cannot be sent as JSON: {error}"
        return {"failure": failure, "places": {"": places.get("config", places[""])}}
    return {
        "classes": [cls.__name__ for cls in classes],
        "config": config,
        "parts": [describe_part(topology, spec) for spec in topology.specs],
        "places": places,
    }


def describe_failure(error: BaseException, project: Path, file: Path) -> Json:
    """Blames the last line of the project's own that was reached."""
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        lines.append((error.filename or "", error.lineno))
        message = error.msg
    blamed = {"file": str(file), "line": 1}
    for name, line in lines:
        if Path(name).is_relative_to(project) and "site-packages" not in Path(name).parts:
            blamed = {"file": name, "line": line}
    return {
        "failure": f"{type(error).__name__}: {message}",
        "missing": error.name if isinstance(error, ModuleNotFoundError) else "",
        "places": {"": blamed},
    }


def main() -> None:
    project, file = Path(sys.argv[1]), Path(sys.argv[2])
    # The project is searched last, and whatever its code prints stays out of the answer.
    sys.path = [folder for folder in sys.path if folder]
    sys.argv = [str(file)]
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)
        try:
            text = json.dumps(describe(project, file))
        except BaseException as error:
            text = json.dumps(describe_failure(error, project, file))
        answer.write(text)
    os._exit(0)  # Threads that an import started would be waited for.


main()
