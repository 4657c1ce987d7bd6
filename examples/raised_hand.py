"""Says when the primary person holds up a hand.

posewire track 0 --launch webcam &
python examples/raised_hand.py [ENDPOINT]
"""

import sys

from posewire import Joint, Person, Subscriber

HOLD_NS = 300_000_000  # so that brushing back one's hair is not a question


def has_hand_up(person: Person) -> bool:
    nose_y = person.joints[Joint.NOSE, 1]  # y grows downwards
    return any(
        person.state[wrist] == "seen" and person.joints[wrist, 1] < nose_y
        for wrist in (Joint.LEFT_WRIST, Joint.RIGHT_WRIST)
    )


raiser, since_ns, told = None, 0, False
for poses in Subscriber(*sys.argv[1:], newest_only=False):
    person = poses.primary_person
    now = person.id if person and has_hand_up(person) else None
    if now != raiser:
        raiser, since_ns, told = now, poses.time_ns, False
    if raiser is not None and not told and poses.time_ns - since_ns >= HOLD_NS:
        print(f"person {raiser} raised a hand in frame {poses.frame}", flush=True)
        told = True
