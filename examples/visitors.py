"""Counts crossings of a line, and each person's time in a zone.

posewire track door.mp4 --out - | python examples/visitors.py
python examples/visitors.py < door.jsonl
"""

import json
import sys
from collections import Counter, defaultdict

import numpy as np

from posewire import Poses

# In shares of the frame's width and height, from its top left.
LINE = np.array([[0.5, 0.0], [0.5, 1.0]])  # "in" is to the left of someone walking along it
ZONE = np.array([[0.5, 0.5], [1.0, 1.0]])  # two corners
MARGIN = 0.02  # someone who stands on the line has not crossed it yet

along = LINE[1] - LINE[0]
inwards = np.array([along[1], -along[0]]) / np.linalg.norm(along)
sides, crossings, seconds = dict[int, str](), Counter[str](), defaultdict[int, float](float)
last_ns = None
for line in sys.stdin:
    poses = Poses.from_dict(json.loads(line))
    step_s, last_ns = 0 if last_ns is None else (poses.time_ns - last_ns) / 1e9, poses.time_ns
    for person in poses.people:
        x, y, width, height = person.box
        feet = np.clip(np.array([x + width / 2, y + height]) / poses.size, 0, 1)
        if abs(depth := (feet - LINE[0]) @ inwards) > MARGIN:
            side = "in" if depth > 0 else "out"
            between_ends = 0 <= (feet - LINE[0]) @ along <= along @ along
            crossings[side] += int(sides.get(person.id, side) != side and between_ends)
            sides[person.id] = side
        if np.all((ZONE[0] <= feet) & (feet <= ZONE[1])):
            seconds[person.id] += step_s

print(f"{crossings['in']} in, {crossings['out']} out")
for identity, spent_s in sorted(seconds.items()):
    print(f"person {identity}: {spent_s:.1f} s in the zone")
