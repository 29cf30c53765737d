"""A multilang spout of ten tuples, or a bolt that takes 5 ms and fails the seventh."""

import sys
import time

import byhand

if sys.argv[1] == "spout":
    numbers = list(range(10))
    byhand.start()
    while True:
        if byhand.read()["command"] == "next" and numbers:
            n = numbers.pop()
            byhand.emit(n, id=n, stream="odd" if n % 2 else "default")
        byhand.send("sync")

for tuple_id, values in byhand.tuples():
    time.sleep(0.005)
    if values == [7]:
        byhand.send("error", msg="seven is unlucky")
    byhand.send("fail" if values == [7] else "ack", id=tuple_id)
