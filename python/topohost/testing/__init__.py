"""Run a whole topology from pytest or a notebook, on the real host.

Inputs take the place of spouts, and every component's output comes back. The project's
own state, output files and outside stores are left alone.

>>> topology = {
...     "bolts": {
...         "hourly": {
...             "use": "count",
...             "inputs": ["clicks"],
...             "with": {"by": ["user"], "window": "1h", "emit": "closed"},
...         }
...     }
... }
>>> with start(topology, {"clicks": [{"user": "ann"}]}) as test:
...     test.send("clicks", ["ann"])
...     test["hourly"]
...     test.advance(hours=1)
...     test["hourly"]
[]
[{'user': 'ann', 'window': '2025-01-01T00:00:00Z', 'count': 2}]

`run` does it in one call, as `topohost run --once` would, and `start` in steps.
"""

from topohost.testing._errors import DeadLetter, DeadLettersError, RunError, TopologyError
from topohost.testing._result import Result
from topohost.testing._run import Run
from topohost.testing._start import run, start

__all__ = [
    "DeadLetter",
    "DeadLettersError",
    "Result",
    "Run",
    "RunError",
    "TopologyError",
    "run",
    "start",
]

for _name in __all__:  # So that tracebacks and help() show the public name.
    globals()[_name].__module__ = __name__
