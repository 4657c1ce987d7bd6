"""What the stages do when a live frame goes wrong. The pace is scripted, so no clock is read."""

import numpy as np
import pytest
from msgspec.structs import replace

from posewire.core.messages import Frame, OverwrittenError, Pace, Tracks
from posewire.runtime.bus import codec
from posewire.runtime.inline import InlineGraph
from posewire.runtime.stages import Surroundings, make_stage
from posewire.runtime.warm_up import script
from posewire.settings import Settings

BEST = Settings().best_quality
WHOLE_BUDGET = Pace(budget_s=0.03, period_s=0.03, spent_s=lambda: 0.029)
OVERWRITTEN = Pace(intact=lambda: False)


@pytest.mark.parametrize(("answer", "lowered"), [("silent", False), ("late", True)])
def test_a_silent_articulation_is_not_lateness(answer, lowered):
    stage = make_stage("condensation", Settings(), Surroundings(warn=lambda _: None))
    for index in range(60):
        frame, messages = script(index, BEST)
        frame.pace = WHOLE_BUDGET
        stage.step(frame, [replace(messages["tracks"][0], answer=answer, people=[])], [])
        feedback = stage.feedback(frame)
    assert (feedback.quality != BEST, feedback.quality.flow) == (lowered, not lowered)


def test_nothing_is_kept_from_pixels_that_were_overwritten(scene_frames):
    clean, disturbed = (InlineGraph(Settings(), Surroundings()) for _ in range(2))
    for index, (image, _) in enumerate(scene_frames[:4]):
        frame = Frame(index, index * 33_333_333, image)
        expected, found = clean.step(frame), disturbed.step(frame)
        torn = replace(frame, image=255 - image, pace=OVERWRITTEN)
        with pytest.raises(OverwrittenError):
            disturbed.stages["foreground"].step(torn, [])
        with pytest.raises(OverwrittenError):
            disturbed.stages["articulation"].step(torn, disturbed.last["requests"], [])
    for own, other in zip(expected.people, found.people, strict=True):
        np.testing.assert_allclose(own.joints[:, :2], other.joints[:, :2], atol=1)


def test_joints_do_not_follow_the_flow_of_overwritten_pixels():
    stage = make_stage("condensation", Settings(), Surroundings())
    frame, messages = script(0, BEST)
    people = [replace(each, velocity=np.zeros(2)) for each in messages["tracks"][0].people]
    before = stage.step(frame, [replace(messages["tracks"][0], people=people)], [])
    torn = Frame(1, 33_333_333, np.roll(frame.image, 3, axis=1), pace=OVERWRITTEN)
    for own, other in zip(before.people, stage.step(torn, [], []).people, strict=True):
        np.testing.assert_allclose(own.joints[:, :2], other.joints[:, :2], atol=0.1)


def test_numpys_scalars_cross_the_bus_as_numbers():
    tracks = replace(
        script(0, BEST)[1]["tracks"][0], look_s=np.float64(0.5), unfinished=np.int64(2)
    )
    heard = codec.decode(codec.encode(tracks), Tracks)
    assert (heard.look_s, heard.unfinished) == (0.5, 2)
