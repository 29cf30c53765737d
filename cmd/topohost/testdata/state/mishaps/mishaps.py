import os

import topohost


def cut(line):
    key, at, mishap = line.split()
    return key, int(at), mishap


def is_first(at):
    """Tell whether no process has been here before."""
    if os.path.exists(path := f"seen-{at}"):
        return False
    open(path, "w").close()
    return True


def suffer(mishap, at, state, line):
    if mishap.endswith("-once"):
        mishap = mishap.removesuffix("-once") if is_first(at) else "none"
    if mishap == "die":
        os._exit(1)
    if error := {"reject": topohost.Reject, "retry": topohost.Retry, "raise": OSError}.get(mishap):
        raise error(mishap)
    if mishap == "object":
        state["amounts"].append(object())
    # Only the host knows that there is no such stream.
    return topohost.to("nowhere", line) if mishap == "stream" else (line,)


def plain(key, at, mishap, state):
    state["n"] = state.get("n", 0) + 1
    state.setdefault("amounts", []).append(at % 100)
    return suffer(mishap, at, state, f"{key} {state['n']} {sum(state['amounts'])}")


def timed(key, at, mishap, state, timer):
    timer.after(seconds=40)
    state["mishaps"] = {mishap}
    return plain(key, at, mishap, state)


@topohost.timer(timed)
def close(key, state):
    line = f"{key} closed {sum(state['amounts'])}"
    state["amounts"].clear()
    yield suffer(state["mishaps"].pop().partition("timer-")[2], 0, state, line)
