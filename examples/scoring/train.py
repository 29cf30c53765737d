"""Train the model on made-up payments, and save it: python3 train.py [FILE]."""

import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder


def payments(count: int, seed: int) -> pd.DataFrame:
    """Make payments, of which those that are large, far from home and at night tend to be fraud."""
    random = np.random.default_rng(seed)
    amount, distance = random.lognormal(3.5, 1.2, count), random.lognormal(2, 1.8, count)
    hour, channel = random.integers(24, size=count), random.choice(["shop", "web", "app"], count)
    odds = (
        amount / 300 * distance / 100 * np.where(hour < 6, 8, 1) * np.where(channel == "web", 3, 1)
    )
    return pd.DataFrame(
        {
            "id": np.arange(1, count + 1),
            "amount": amount.round(2),
            "distance": distance.round(1),
            "hour": hour,
            "channel": channel,
            "fraud": random.random(count) < odds / (1 + odds),
        }
    )


def train(path: Path) -> None:
    history = payments(10_000, seed=1)
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["channel"]), remainder="passthrough"),
        RandomForestClassifier(max_depth=8, random_state=1),
    )
    joblib.dump(model.fit(history.drop(columns=["id", "fraud"]), history["fraud"]), path)


if __name__ == "__main__":
    train(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("model.joblib"))
