"""The scoring example as one pandas script, and the input for both.

`score` prints the seconds that the prediction alone took.
"""

import runpy
import sys
import time
from pathlib import Path

import joblib
import pandas as pd


def prepare(model: str, payments: str, count: str) -> None:
    example = runpy.run_path(str(Path(__file__).parent.parent / "scoring/train.py"))
    example["train"](model)
    example["payments"](int(count), seed=2).drop(columns="fraud").to_csv(payments, index=False)


def score(model: str, payments: str, scores: str) -> None:
    forest, frame = joblib.load(model), pd.read_csv(payments)
    features = frame.drop(columns="id")
    began = time.perf_counter()
    risk = forest.predict_proba(features)[:, 1].round(4)
    print(time.perf_counter() - began)
    frame[["id"]].assign(risk=risk).to_csv(scores, index=False)


if __name__ == "__main__":
    (prepare if sys.argv[1] == "prepare" else score)(*sys.argv[2:])
