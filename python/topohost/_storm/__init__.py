"""Storm's plain multilang protocol.

Storm knows nothing of functions, so the SDK does here what topohost would: it
binds the parameters, converts the fields and checks the emits.
"""

from __future__ import annotations

import os
import sys
from typing import Any

from topohost import _logs
from topohost._load import load
from topohost._pipes import Pipes
from topohost._storm.bolt import StormBolt
from topohost._storm.plan import Plan
from topohost._storm.spout import StormSpout


def serve_storm(pipes: Pipes, handshake: dict[str, Any], target: str, settings: str = "{}") -> None:
    """Answer only when ready, because Storm starts the clock for heartbeats then."""
    has_answered = False

    def log(level: int, text: str) -> None:
        if has_answered:
            pipes.send({"command": "log", "level": level, "msg": text})
        else:
            print(text, file=sys.stderr)

    _logs.route(log, target)
    plan = Plan(load(target), handshake["context"], settings)
    runner = StormBolt(pipes, plan) if plan.inputs else StormSpout(pipes, plan)
    if folder := handshake.get("pidDir"):
        open(os.path.join(folder, str(os.getpid())), "w").close()
    pipes.send({"pid": os.getpid()})
    has_answered = True
    runner.run()
    if plan.instance:
        plan.instance.close()
