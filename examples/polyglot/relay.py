import json

import topohost


@topohost.bolt(emits=["value", "trail"])
def relay(line: str) -> tuple[object, str]:
    return json.loads(line), "python"
