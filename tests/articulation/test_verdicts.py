"""When the judge is asked. The pace is scripted, so no clock is read."""

import numpy as np
import pytest
from msgspec.structs import replace

from posewire.articulation import verdicts
from posewire.articulation.stage import ArticulationStage
from posewire.core.messages import Frame, Pace, Request, Requests
from posewire.core.validation import checked
from posewire.demo.world import demo_scene
from posewire.networks.judge import Judge
from posewire.settings import Settings

IMAGE, TRUTH = demo_scene().render(1.0)
BOX = TRUTH.boxes[TRUTH.boxes[:, 3].argmax()]


def verdict_on(stage, settings, index=0, pace=None, *, doubted=True):
    asked = Requests(
        frame=index,
        looks=[Request(key=1, box=BOX, doubted=doubted)],
        remembered=[1],
        quality=settings.best_quality,
        reserve_s=0.003,
    )
    frame = Frame(index, index * 10**8, IMAGE, pace=pace or Pace())
    return stage.step(frame, [asked], []).sightings[0].verdict


@pytest.fixture
def all_unclear(monkeypatch):
    monkeypatch.setattr(verdicts, "_UNCLEAR", (-np.inf, np.inf))


def test_the_judge_tells_a_person_from_where_they_stood():
    assert Judge()(IMAGE, BOX) > 1 > -1 > Judge()(demo_scene().empty(), BOX)


def test_a_clear_look_costs_no_verdict():
    assert verdict_on(ArticulationStage(Settings()), Settings()) is None


@pytest.mark.usefixtures("all_unclear")
@pytest.mark.parametrize(
    ("effort", "doubted", "spent_s", "given"),
    [
        ("balanced", True, 0.005, True),
        ("balanced", True, 0.02, False),
        ("balanced", False, 0.005, False),
        ("fast", True, 0.005, False),
    ],
)
def test_a_verdict_takes_only_spare_time(effort, doubted, spent_s, given):
    settings = checked({"articulation.effort": effort}, Settings)
    pace = Pace(budget_s=0.033, spent_s=lambda: spent_s)
    verdict = verdict_on(ArticulationStage(settings), settings, pace=pace, doubted=doubted)
    assert (verdict is not None) == given


@pytest.mark.usefixtures("all_unclear")
def test_a_verdict_holds_while_the_pixels_do(monkeypatch):
    stage = ArticulationStage(Settings())
    first = verdict_on(stage, Settings())
    monkeypatch.setattr(Judge, "__call__", lambda *_: pytest.fail("it was asked again"))
    assert first is not None
    assert verdict_on(stage, Settings(), 1) == first


@pytest.mark.usefixtures("all_unclear")
def test_a_verdict_on_pixels_that_were_overwritten_is_dropped():
    stage, frame = ArticulationStage(Settings()), Frame(0, 0, IMAGE)
    looks = [Request(key=1, box=BOX)]
    asked = Requests(frame=0, looks=looks, remembered=[1], quality=Settings().best_quality)
    (sighting,) = stage.step(frame, [asked], []).sightings
    verdicts.Verdicts("cpu").give(replace(frame, pace=Pace(intact=lambda: False)), sighting, 0, 0.0)
    assert sighting.verdict is None
