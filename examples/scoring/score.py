"""Score payments with a scikit-learn model, a batch at a time."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import topohost

suspicious = topohost.counter("suspicious")


@topohost.bolt(
    emits=["risk"], columns={"amount": float, "distance": float, "hour": int, "channel": str}
)
class Scorer:
    def __init__(self, model: Path) -> None:
        if not model.exists():
            raise FileNotFoundError(f"there is no {model}; make it with: python3 train.py")
        self.model = joblib.load(model)

    def __call__(self, payments: pd.DataFrame) -> np.ndarray:
        risk = self.model.predict_proba(payments)[:, 1].round(4)
        suspicious.add((risk > 0.5).sum())
        return risk
