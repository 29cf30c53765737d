"""Learn each user's profile from an audit log: python3 learn.py [LOG [MODEL]]."""

import json
import sys
from collections import Counter
from pathlib import Path

from behaviour import Profiles, read, traits

HERE = Path(__file__).parent


def learn(log: Path, model: Path) -> None:
    profiles: Profiles = {}
    with open(log) as lines:
        for access in filter(None, map(read, lines)):
            profiles.setdefault(access.user, Counter()).update(["all", *traits(access)])
    # The running bolt must never see half of it.
    draft = model.with_suffix(".part")
    draft.write_text(json.dumps(profiles))
    draft.replace(model)


if __name__ == "__main__":
    given = [Path(argument) for argument in sys.argv[1:]]
    learn(*given, *[HERE / "history.log", HERE / "profiles.json"][len(given) :])
