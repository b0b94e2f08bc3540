"""Writes the two studies' simulated data: python simulate.py"""

from pathlib import Path

import numpy as np
import pandas as pd

rng, here = np.random.default_rng(11), Path(__file__).parent

method = np.tile(["massed", "spaced"], 45)
reading = rng.normal(100, 12, 90).round()
recall = 52 + 6 * (method == "spaced") + 0.45 * (reading - 100) + rng.normal(0, 8, 90)
first = pd.DataFrame({"method": method, "reading": reading, "recall": recall.round(1)})
first.to_csv(here / "study1.csv", index=False)

method = np.tile(["massed", "spaced"], 100)
passed = rng.random(200) < np.where(method == "spaced", 0.72, 0.52)
pd.DataFrame({"method": method, "passed": 1 * passed}).to_csv(here / "study2.csv", index=False)
