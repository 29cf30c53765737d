"""The life of a subprocess: handshake, load the function, then serve it."""

from __future__ import annotations

import faulthandler
import gc
import os
import signal
import sys
from typing import Any

from topohost import _api
from topohost._bolt import BoltRunner
from topohost._load import LoadError, describe, load
from topohost._spout import SpoutRunner
from topohost._steps import user_traceback
from topohost._wire import Wire


def serve(target: str) -> None:
    wire = Wire()
    # The host shows these dumps as the last words of a process that crashed or hung.
    faulthandler.enable(all_threads=False)
    faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)
    _api.current_context = context_from(wire.shake_hands())
    sys.path.insert(0, os.getcwd())
    try:
        function = load(target)
        wire.send({"command": "describe", **describe(function)})
    except LoadError as error:
        sys.exit(str(error))
    except Exception as error:
        sys.exit(user_traceback(error))

    opening = wire.receive()
    if opening is None:  # The host only wanted the description.
        return
    gc.freeze()  # What the imports made will never be garbage, so collections can skip it.
    runner = SpoutRunner if opening["role"] == "spout" else BoltRunner
    runner(wire, function, opening).run()


def context_from(handshake: dict[str, Any]) -> _api.Context:
    context = handshake["context"]
    tasks: dict[str, list[int]] = {}
    for task in sorted(context["task->component"], key=int):
        tasks.setdefault(context["task->component"][task], []).append(int(task))
    return _api.Context(context["componentid"], context["taskid"], tasks, handshake["conf"])
