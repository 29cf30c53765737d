import topohost


@topohost.bolt(emits=["level"])
def level(line: str) -> str:
    return line.split()[3]
