"""Steers a robot after the nearest person. Put your own motors in `drive`.

posewire track 0 --launch robot --set ground.height_m=0.8 --set ground.fov_deg=70 &
python examples/follow.py [ENDPOINT]
"""

import math
import sys

from posewire import Subscriber

DISTANCE_M = 1.5  # to keep
TOP_SPEED_M_S, TOP_TURN_RAD_S = 0.8, 1.0
PATIENCE_S = 0.5  # without poses the robot is blind, and stops


def drive(forward_m_s: float, left_rad_s: float) -> None:
    print(f"forward {forward_m_s:.2f} m/s, turn {left_rad_s:.2f} rad/s", flush=True)


with Subscriber(*sys.argv[1:]) as subscriber:
    try:
        while True:
            poses = subscriber.receive(PATIENCE_S)
            people = poses.people if poses else []
            places = [person.ground.position_m for person in people if person.ground]
            if not places:
                drive(0, 0)
                continue
            forward_m, left_m = min(places, key=lambda place: math.hypot(*place))
            speed = math.hypot(forward_m, left_m) - DISTANCE_M
            turn = 1.5 * math.atan2(left_m, forward_m)
            drive(
                min(max(speed, 0), TOP_SPEED_M_S), min(max(turn, -TOP_TURN_RAD_S), TOP_TURN_RAD_S)
            )
    finally:
        drive(0, 0)
