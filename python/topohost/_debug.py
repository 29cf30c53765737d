"""Running one tuple under pdb. What a host would send waits in a file, so the terminal is free."""

from __future__ import annotations

import bdb
import faulthandler
import inspect
import os
import pdb
import sys
import threading
import traceback
from types import FrameType
from typing import Any

from topohost import _api, _logs
from topohost._load import LoadError, callee_of, load
from topohost._pipes import Pipes
from topohost._serve import context_from, serve_function
from topohost._sources import is_installed
from topohost._steps import SDK_FOLDER, user_traceback
from topohost._wire import Wire

SCRIPT_DESCRIPTOR = 3
FAILED_AGAIN = 3  # The host's exit status for dead letters.


class Script(Pipes):
    def __init__(self) -> None:
        self.input, self._unpacker = os.fdopen(SCRIPT_DESCRIPTOR, "rb"), None

    def write(self, data: bytes) -> None:
        """There is no host to hear."""


class Rerun(Wire):
    """Shows what it would have sent."""

    def __init__(self, script: Script, offer: dict[str, Any]) -> None:
        super().__init__(script, offer)
        self.failed = self.keyed = False
        self.answered = threading.Event()

    def receive_frame(self) -> bytes:
        frame = super().receive_frame()
        if not frame and threading.current_thread() is not threading.main_thread():
            self.answered.wait()  # An async call is still under way, and the end would cut it off.
        return frame

    def receive(self) -> dict[str, Any] | None:
        opening = super().receive()
        self.keyed = bool(opening and opening.get("keyed"))
        return opening

    def send(self, message: dict[str, Any]) -> None:
        if message["command"] == "waiting":
            say(f"It raised Retry, and is tried again until Ctrl-C: {message['cause']}")

    def log(self, level: int, text: str) -> None:
        say(text)

    def notice(self, error: BaseException) -> None:
        if not isinstance(error, bdb.BdbQuit):
            say(user_traceback(error))
            examine(error)
        self.failed = True

    def _write_steps(self, steps: list[bytes]) -> None:
        for step in () if self.failed else map(self.codec.decode, steps):
            if self.keyed:
                state, step = step[:2]
                say(f"state: {state!r}")
            for emit in step["emit"] if isinstance(step, dict) else [step] * (step is not None):
                say(f"emits: {emit!r}")
        self.answered.set()


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def is_own(frame: FrameType) -> bool:
    path = frame.f_code.co_filename
    return os.path.isfile(path) and not is_installed(path)


def is_plumbing(frame: FrameType) -> bool:
    """Report whether a frame is the SDK's, or that of a codec that it uses."""
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    return frame.f_code.co_filename.startswith(SDK_FOLDER) or package in ("msgpack", "json")


class Stepper(pdb.Pdb):
    def stop_here(self, frame: FrameType) -> bool:
        return not frame.f_code.co_filename.startswith(SDK_FOLDER) and super().stop_here(frame)


def examine(error: BaseException) -> None:
    """Open pdb in the last frame of the user's own code that `error` passed through."""
    trace = error.__traceback__
    while trace and is_plumbing(trace.tb_frame):
        trace = trace.tb_next
    if trace is None:
        say("It failed after the function returned. To go through the function, add --step.")
        return
    own = [is_own(frame) for frame, _ in traceback.walk_tb(trace)]
    debugger = pdb.Pdb()
    debugger.reset()
    if any(own) and (deeper := own[::-1].index(True)):
        debugger.cmdqueue.append(f"up {deeper}")
    debugger.interaction(None, trace)


def stop_at_start(function: Any) -> None:
    callee = callee_of(function)
    code = getattr(inspect.unwrap(callee), "__code__", None)
    if code is None:
        raise LoadError("it is not written in Python, so it cannot be stepped through")

    def on_event(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_code is code:
            sys.setprofile(None)
            Stepper().set_trace(frame)

    sys.setprofile(on_event)


def debug(target: str, from_start: bool) -> None:
    faulthandler.enable(all_threads=False)
    script = Script()
    handshake = script.receive()
    _api.current_context = context_from(handshake)
    rerun = Rerun(script, handshake["batch"])
    _logs.route(rerun.log, target)
    try:
        function = load(target)
        if from_start:
            stop_at_start(function)
        serve_function(rerun, function)
    except LoadError as error:
        sys.exit(str(error))
    except bdb.BdbQuit:
        rerun.failed = True
    except KeyboardInterrupt as interrupt:
        rerun.failed = True
        if any(is_own(frame) for frame, _ in traceback.walk_tb(interrupt.__traceback__)):
            rerun.notice(interrupt)  # The letter may be that of a call that hung.
    sys.settrace(None)
    if rerun.failed:
        sys.exit(FAILED_AGAIN)
    say("It did not fail. To give the dead letters to the topology again: topohost dead replay")
