"""Run these with: python3 -m pytest"""

from pathlib import Path

import pandas as pd

from topohost import testing
from train import train

TOPOLOGY = Path(__file__).with_name("topology.json")


def test_payments_are_scored_and_one_that_the_model_refuses_is_set_aside(tmp_path: Path) -> None:
    model = tmp_path / "model.joblib"
    train(model)
    payments = pd.DataFrame(
        [
            ("lunch", 9.5, 0.5, 12, "shop"),
            ("odd", 20.0, 3.0, 10, "fax"),
            ("far at night", 1500.0, 900.0, 3, "web"),
        ],
        columns=["id", "amount", "distance", "hour", "channel"],
    )
    result = testing.run(
        TOPOLOGY, {"payments": payments}, variables={"MODEL": str(model)}, expect_dead_letters=True
    )
    risk = result.frame("score").set_index("id")["risk"]
    assert risk["lunch"] < 0.5 < risk["far at night"]
    assert [letter.tuple["id"] for letter in result.dead_letters] == ["odd"]
