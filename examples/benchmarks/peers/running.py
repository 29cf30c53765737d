"""A job's processes, seen from outside: what they cost, and that none is left."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from side import Job, Side

LOG = "job.log"  # Beside the scratch folder.
LONGEST_RUN = 400.0
SECONDS_TO_STOP = 3.0


class Failed(Exception):
    """A run did not give the right results. The text says why."""


class Running:
    def __init__(self, side: Side, job: Job) -> None:
        command, environment = side.command(job), {**os.environ, **side.environment}
        with open(job.scratch.with_name(LOG), "w") as output:
            self.start = time.perf_counter()
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=job.scratch,
                env=environment,
                start_new_session=True,
            )
        self.root = psutil.Process(self.process.pid)
        self.peak_mb = 0.0
        self.cpu_by_process: dict[psutil.Process, float] = {}
        self.reaped_cpu = 0.0
        self.next_sample = 0.0

    def seconds(self) -> float:
        return time.perf_counter() - self.start

    def cpu_seconds(self) -> float:
        """The samples miss each process's last moments, and wait4 misses abandoned children."""
        return max(sum(self.cpu_by_process.values()), self.reaped_cpu)

    def sample(self) -> None:
        memory = 0
        for process in (self.root, *self.root.children(recursive=True)):
            with suppress(psutil.Error):  # It has just ended.
                times = process.cpu_times()
                self.cpu_by_process[process] = times.user + times.system
                memory += process.memory_full_info().pss
        self.peak_mb = max(self.peak_mb, memory / 1e6)

    def sample_if_due(self) -> None:
        """Sampling a large process is slow, so it gets at most a fiftieth of a core."""
        if self.seconds() >= self.next_sample:
            before = time.thread_time()
            self.sample()
            self.next_sample = self.seconds() + max(0.05, 50 * (time.thread_time() - before))

    def has_ended(self) -> bool:
        pid, status, usage = os.wait4(self.process.pid, os.WNOHANG)
        if pid:
            self.process.returncode = os.waitstatus_to_exitcode(status)
            self.reaped_cpu = usage.ru_utime + usage.ru_stime
        if self.process.returncode:
            raise Failed(f"it ended with status {self.process.returncode}")
        if not pid and self.seconds() > LONGEST_RUN:
            raise Failed(f"it had not finished after {LONGEST_RUN:.0f} s")
        return bool(pid)

    def must_run(self) -> None:
        if self.has_ended():
            raise Failed("it ended before it was told to")

    def stop(self) -> None:
        if self.process.returncode is None:
            self.sample()  # This finds any children that have left the process group.
            os.killpg(self.process.pid, signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(SECONDS_TO_STOP)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        for process in self.cpu_by_process:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


@contextmanager
def running(side: Side, job: Job) -> Iterator[Running]:
    run = Running(side, job)
    try:
        yield run
    finally:
        run.stop()


def empty_folder(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
