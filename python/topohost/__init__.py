"""Write topohost bolts and spouts as plain functions.

Parameters name input fields. `return` emits one tuple, `yield` many, and None
nothing. The decorators only attach names: a decorated function is still an
ordinary one, which tests can call.

>>> @bolt(emits=["word", "length"])
... def words(line: str):
...     for word in line.lower().split():
...         yield word, len(word)
>>> list(words("Ripe FIG"))
[('ripe', 4), ('fig', 3)]

How a function is written says how it is called:

    def f(amount: float)            Once for each tuple, with text converted.
    def f(user, state)              With a dict that the host keeps for the tuple's key.
    def f(df: pd.DataFrame)         Once for each batch. Also Polars and Arrow.
    def f(amount: np.ndarray)       The same, with a column for each parameter.
    async def f(url: str)           Many calls at once, in order for each key.
    class F: __init__, __call__     Set up once, with the topology's options.

Raise `Reject` for a bad tuple, and `Retry` when something outside is down. `print`
and `logging` go to the host's log, and `counter` and `gauge` to its status.
To run a whole topology from a test or a notebook, see `topohost.testing`.
"""

import sys

# Every Python must be able to parse this file, to get this far.
if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit(
        "topohost needs Python 3.10 or later, but "
        + sys.executable
        + " is "
        + sys.version.split()[0]
        + ".\n"
        'Make a .venv with a newer one, activate such an environment, or set the "interpreter".'
    )

from topohost._api import Addressed, Context, Position, Reject, Retry, Timer, context, position, to
from topohost._declare import bolt, spout, tick, timer
from topohost._metrics import Counter, Gauge, counter, gauge

del sys

__all__ = [
    "Addressed",
    "Context",
    "Counter",
    "Gauge",
    "Position",
    "Reject",
    "Retry",
    "Timer",
    "bolt",
    "context",
    "counter",
    "gauge",
    "position",
    "spout",
    "tick",
    "timer",
    "to",
]

for _name in __all__:  # So that help() and tracebacks show the names that users write.
    globals()[_name].__module__ = __name__
