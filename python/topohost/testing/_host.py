"""The host's process, and its side of the protocol in host/internal/testrun."""

from __future__ import annotations

import codecs
import contextlib
import json
import os
import selectors
import shutil
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path
from typing import Any

from topohost._command import find_command
from topohost.testing._errors import RunError

PROTOCOL_VERSION = 1
SCRATCH_PREFIX = "topohost-test-"
RELAY_SECONDS = 0.1  # How often the log is passed on during a long step.
EXIT_SECONDS = 10


def find_binary(given: str | os.PathLike[str] | None) -> str:
    if chosen := given or os.environ.get("TOPOHOST_BINARY"):
        if found := shutil.which(os.fspath(chosen)):
            return os.path.abspath(found)
        raise RunError(f"{'binary=' if given else 'TOPOHOST_BINARY='}{chosen} is not a program")
    if found := find_command():
        return found
    raise RunError(
        f"there is no topohost program beside {sys.executable} or on PATH. Install topohost's "
        "wheel, which has it, or run `make build` in a clone and set TOPOHOST_BINARY to the "
        "path of .build/topohost"
    )


class Host:
    """One process and its scratch folder, which go with `close`, or with this object."""

    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX)).resolve()
        self._cleanup = contextlib.ExitStack()
        self._cleanup.callback(shutil.rmtree, self.scratch, ignore_errors=True)
        self.close = weakref.finalize(self, _close, self._cleanup, os.getpid())
        self.log = _Log(self.scratch / "log")
        self._cleanup.callback(self.log.close)

    def launch(self, binary: str) -> None:
        with open(self.scratch / "log", "ab") as log:
            self._process = subprocess.Popen(
                [binary, "serve-test"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, "TOPOHOST_PYTHON": sys.executable},
                start_new_session=True,  # Ctrl-C is for the test, which then ends the host.
            )
        self._cleanup.callback(_end, self._process)

    def ask(self, request: dict[str, Any], body: bytes = b"") -> dict[str, Any]:
        """Return the reply, with a `body` in each of its `parts`."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        with contextlib.suppress(BrokenPipeError):  # The missing reply is reported.
            requests.write(json.dumps({**request, "size": len(body)}).encode() + b"\n")
            requests.write(body)
            requests.flush()
        with selectors.DefaultSelector() as selector:
            selector.register(replies, selectors.EVENT_READ)
            while not selector.select(RELAY_SECONDS):
                self.log.relay()
        line = replies.readline()
        if not line.startswith(b"{") or not line.endswith(b"\n"):
            raise self._death()
        reply: dict[str, Any] = json.loads(line)
        for part in reply.setdefault("parts", []):
            part["body"] = replies.read(part["size"])
            if len(part["body"]) < part["size"]:
                raise self._death()
        self.log.relay()
        return reply

    def _death(self) -> RunError:
        self.close()
        words = "\n".join(self.log.text().splitlines()[-20:])
        if "serve-test" in words and "unknown command" in words:
            words = "It is too old for topohost.testing; install both from one release."
        return RunError(
            f"{self._process.args[0]!s} ended with status {self._process.returncode}\n{words}"  # type: ignore[index]
        )


class _Log:
    """The host's log and its subprocesses' prints. They go by a file, which is never full."""

    def __init__(self, path: Path) -> None:
        path.touch()
        self._file = path.open("rb")
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._pieces: list[str] = []

    def relay(self) -> None:
        if not self._file.closed and (text := self._decode(self._file.read())):
            self._pieces.append(text)
            # pytest and Jupyter replace sys.stderr, and may have closed it by the time of exit.
            with contextlib.suppress(ValueError, OSError):
                print(text, end="", file=sys.stderr, flush=True)

    def text(self) -> str:
        self.relay()
        return "".join(self._pieces)

    def close(self) -> None:
        with self._file:
            self.relay()


def _close(cleanup: contextlib.ExitStack, owner: int) -> None:
    if os.getpid() == owner:  # A fork must leave its parent's run alone.
        cleanup.close()


def _end(process: subprocess.Popen[bytes]) -> None:
    try:
        process.terminate()  # Closing its input is not enough, since a fork may hold that too.
        for pipe in filter(None, (process.stdout, process.stdin)):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(EXIT_SECONDS)
    finally:
        process.kill()  # Its subprocesses cannot outlive it.
        process.wait()
