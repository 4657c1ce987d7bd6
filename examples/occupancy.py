"""Loads a recording into pandas: how many people there were, and how long each stayed.

posewire track door.mp4 --out door.csv
python examples/occupancy.py door.csv
"""

import sys

import pandas as pd

# A frame with nobody in it has a row with no id, so that it counts towards the average.
rows = pd.read_csv(sys.argv[1], dtype={"id": "Int64"})
present = rows.groupby("frame")["id"].count()
print(f"{present.mean():.2f} people on average, and {present.max()} at most")

times_ns = rows.groupby("id")["time_ns"]
for identity, stay_s in ((times_ns.max() - times_ns.min()) / 1e9).items():
    print(f"person {identity} stayed {stay_s:.1f} s")
