"""A multilang bolt that leaves the events after a given one unanswered."""

import json
import os
import sys


def send(**message: object) -> None:
    print(json.dumps(message), "end", sep="\n", flush=True)


for line in sys.stdin:
    if line == "end\n":
        continue
    message = json.loads(line)
    if "pidDir" in message:
        send(pid=os.getpid())
    elif message["stream"] == "__heartbeat":
        send(command="sync")
    elif (event := message["tuple"][0]) <= int(sys.argv[1]):
        send(command="emit", tuple=[event], anchors=[message["id"]], need_task_ids=False)
        send(command="ack", id=message["id"])
