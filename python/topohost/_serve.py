"""The life of a subprocess: handshake, load the function, then serve it."""

from __future__ import annotations

import faulthandler
import gc
import signal
import sys
from collections.abc import Callable
from typing import Any

from topohost import _api, _logs
from topohost._bolt import BoltRunner
from topohost._describe import describe
from topohost._keyed import KeyedRunner
from topohost._load import LoadError, is_class, load
from topohost._pipes import Pipes
from topohost._spout import ResumingRunner, SpoutRunner
from topohost._steps import user_traceback
from topohost._timed import TimedRunner
from topohost._wire import Wire

USAGE = "usage: python3 -m topohost FILE:FUNCTION [SETTINGS] (a host runs this for you)"
ERROR = 4  # Storm's level for the log.


def serve(arguments: list[str]) -> None:
    if len(arguments) not in (1, 2):
        sys.exit(USAGE)
    target, *settings = arguments
    pipes = Pipes()
    # The host shows these dumps as the last words of a process that crashed or hung.
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)
    handshake = pipes.receive() or sys.exit(USAGE)
    if "preload" in handshake:
        from topohost._sources import preload

        preload(handshake["preload"])
        handshake = pipes.receive() or sys.exit()
    _api.current_context = context_from(handshake)
    try:
        if "batch" not in handshake:
            from topohost._storm import serve_storm

            serve_storm(pipes, handshake, target, *settings)
        elif settings:
            sys.exit("with the batch protocol, settings go in the topology, not the command")
        else:
            serve_batches(Wire(pipes, handshake["batch"]), target, handshake["batch"].get("watch"))
    except LoadError as error:
        sys.exit(str(error))
    except Exception as error:
        sys.exit(user_traceback(error))


def serve_batches(wire: Wire, target: str, watched: bool) -> None:
    _logs.route(wire.log, target)
    function = load(target)
    description = describe(function)
    if watched:
        from topohost._sources import sources

        description |= sources(target)
    wire.send({"command": "describe", **description})
    serve_function(wire, function)


def serve_function(wire: Wire, function: Callable[..., Any]) -> None:
    opening = wire.receive()
    if opening is None:  # The host only wanted the description.
        return
    wire.is_open = True
    if not is_class(function):
        run(wire, function, opening)
        return
    from topohost._instance import Instance

    try:
        instance = Instance(function, opening.get("set_up") or {"columns": [], "options": []})
    except Exception as error:
        wire.notice(error)
        wire.send({"command": "failed", "traceback": user_traceback(error)})
        return
    wire.send({"command": "ready"})
    run(wire, instance.function, opening)
    try:
        instance.close()
    except Exception as error:
        wire.log(ERROR, f"it failed to close:\n{user_traceback(error)}")
    wire.flush()


def run(wire: Wire, function: Callable[..., Any], opening: dict[str, Any]) -> None:
    gc.freeze()  # What the imports made will never be garbage, so collections can skip it.
    runner = runner_for(opening)(wire, function, opening)
    if opening.get("concurrency") and isinstance(runner, BoltRunner):
        from topohost._concurrent import ConcurrentRunner

        ConcurrentRunner(runner, function, opening).run()
    else:
        runner.run()


def runner_for(opening: dict[str, Any]) -> type[SpoutRunner | BoltRunner]:
    if opening["role"] == "spout":
        return ResumingRunner if opening["inputs"][0].get("provided") else SpoutRunner
    if any(binding.get("vectorised") for binding in opening["inputs"]):
        from topohost._vectorised import VectorRunner

        return VectorRunner
    if opening.get("timer") or opening.get("expire"):
        return TimedRunner
    return KeyedRunner if opening.get("keyed") else BoltRunner


def context_from(handshake: dict[str, Any]) -> _api.Context:
    context = handshake["context"]
    tasks: dict[str, list[int]] = {}
    for other in sorted(context["task->component"], key=int):
        tasks.setdefault(context["task->component"][other], []).append(int(other))
    task = context["taskid"]
    return _api.Context(context["task->component"][str(task)], task, tasks, handshake["conf"])
