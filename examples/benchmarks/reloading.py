"""How long `run --watch` takes to put a saved edit to work."""

import json
import signal
import subprocess
import sys
import time

from harness import Bench, spread
from measure import timed

SPOUT = "import time\ndef beat():\n    while not time.sleep(0.005):\n        yield 0\n"
TOPOLOGY = {
    "name": "reload",
    "config": {"topohost.checkpoint.secs": 0.01},
    "spouts": {"beat": {"python": "beat.py:beat", "outputs": ["n"]}},
    "bolts": {
        "edited": {"python": "edited.py:version", "outputs": ["version"], "inputs": ["beat"]},
        "show": {"use": "write", "inputs": ["edited"], "with": {"path": "-", "format": "lines"}},
    },
}
SECONDS_BETWEEN_SAVES = 4


class Reloading(Bench):
    def reload(self) -> None:
        (self.work / "beat.py").write_text(SPOUT)
        (self.work / "reload.json").write_text(json.dumps(TOPOLOGY))
        for imports in ("math", "pandas, sklearn.ensemble"):
            ours = self.time_saves(imports)
            alone = [timed([sys.executable, self.work / "edited.py"], self.output) for _ in ours]
            print(
                f"from a save to new output, with {imports}: {spread(ours)} s; "
                f"Python alone runs the file in {spread([cost.seconds for cost in alone])} s"
            )

    def time_saves(self, imports: str) -> list[float]:
        command, seconds = self.command(self.work / "reload.json", "--watch"), []
        self.save(imports, 0)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as host:
            assert host.stdout is not None
            for version in range(self.rounds + 1):
                began = time.perf_counter()
                if version:
                    self.save(imports, version)
                if f"{version}\n".encode() not in host.stdout:
                    sys.exit("the watched topology ended")
                seconds.append(time.perf_counter() - began)
                time.sleep(SECONDS_BETWEEN_SAVES)
            host.send_signal(signal.SIGINT)
            host.stdout.read()
        return seconds[1:]

    def save(self, imports: str, version: int) -> None:
        code = f"import {imports}\ndef version():\n    return {version}\n"
        (self.work / "edited.py").write_text(code)
