"""Counts each person's squats from the angle of their knees.

posewire track 0 --launch webcam --3d --out - | python examples/repetitions.py
python examples/repetitions.py < workout.jsonl
"""

import json
import sys
from collections import Counter

from posewire import Poses

ANGLES = ("left_knee", "right_knee")  # the elbows would count curls or push-ups
# Two thresholds, so that trembling at one of them counts nothing. A straight joint is at 0.
BENT_DEG, STRAIGHT_DEG = 70, 35

counts, bent = Counter[int](), set[int]()
for line in sys.stdin:
    for person in Poses.from_dict(json.loads(line)).people:
        if not person.angles_deg:
            continue
        angle_deg = sum(person.angles_deg[name] for name in ANGLES) / len(ANGLES)
        if angle_deg > BENT_DEG:
            bent.add(person.id)
        elif angle_deg < STRAIGHT_DEG and person.id in bent:
            bent.remove(person.id)
            counts[person.id] += 1
            print(f"person {person.id}: {counts[person.id]}", flush=True)
if not counts:
    print("no repetitions; the poses must come from a run with --3d")
