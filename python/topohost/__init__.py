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
"""

from topohost._api import Context, Reject, Retry, bolt, context, spout, tick, to

__all__ = ["Context", "Reject", "Retry", "bolt", "context", "spout", "tick", "to"]
