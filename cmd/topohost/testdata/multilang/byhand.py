"""Storm's multilang protocol with nothing hidden, so that a test can bend it."""

import json
import os
import sys


def read():
    text = ""
    while (line := sys.stdin.readline()) != "end\n":
        if not line:
            sys.exit()
        text += line
    return json.loads(text)


def write(text):
    sys.stdout.write(text)
    sys.stdout.flush()


def send(command, **keys):
    write(json.dumps({"command": command, **keys}) + "\nend\n")


def emit(*values, **keys):
    send("emit", tuple=values, need_task_ids=False, **keys)


def start():
    setup = read()
    write(json.dumps({"pid": os.getpid()}) + "\nend\n")
    return setup


def tuples():
    start()
    while True:
        message = read()
        if message["stream"] == "__heartbeat":
            send("sync")
        else:
            yield message["id"], message["tuple"]


def commands():
    start()
    while True:
        message = read()
        yield message["command"], message["id"]
        send("sync")


def note(event):
    with open("events.txt", "a") as events:
        print(event, file=events)
