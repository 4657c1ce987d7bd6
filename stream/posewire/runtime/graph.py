"""One frame's path through the stages. `Tracker` runs it inline, and the nodes across processes.

A step is a stage's method. It takes the frame, and for each input the list of messages that have
come since it last ran; what it returns goes out on its output's topic.
"""

from typing import NamedTuple


class Input(NamedTuple):
    """Live, a step waits for this frame's message until `share` of the budget is spent, less so
    many `reserves` of the time that condensation needs."""

    topic: str
    share: float = 0.0
    reserves: float = 0.0
    earlier: bool = False  # it comes from a later step, and so is about an earlier frame


class Step(NamedTuple):
    stage: str
    method: str
    inputs: tuple[Input, ...]
    output: str


_FEEDBACK, _MAP = Input("feedback", earlier=True), Input("proposals")
STEPS = (
    Step("foreground", "step", (_FEEDBACK,), "proposals"),
    Step("association", "ask", (Input("proposals", 0.45), _FEEDBACK), "requests"),
    Step("articulation", "step", (Input("requests", 0.6), _MAP), "parts"),
    Step("association", "rule", (Input("parts", 1.0, reserves=1.0),), "tracks"),
    Step("condensation", "step", (Input("tracks", 1.0, reserves=0.7), _MAP), "poses"),
    Step("condensation", "feedback", (), "feedback"),
)
STAGES = tuple(dict.fromkeys(step.stage for step in STEPS))


def publisher_of(topic: str) -> str:
    return next(step.stage for step in STEPS if step.output == topic)


def subscribers_of(topic: str) -> tuple[str, ...]:
    return tuple(step.stage for step in STEPS for each in step.inputs if each.topic == topic)
