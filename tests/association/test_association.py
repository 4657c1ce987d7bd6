"""Association on given detections. test_roster.py has the default path."""

import numpy as np
import pytest

from posewire.association import merged, occlusion
from posewire.association.stage import AssociationStage
from posewire.core.looks import describe_boxes
from posewire.core.messages import IDENTITY, Frame, Proposals
from posewire.core.validation import checked
from posewire.settings import Settings

METHODS = ["mht", "nearest", "jpda"]
RED, BLUE = (30, 30, 200), (200, 60, 30)


def follow(method, script, motion=IDENTITY):
    """`script` gives, for each tenth of a second, the visible people as (x, colour)."""
    stage = AssociationStage(
        checked({"association.method": method, "articulation.verify": False}, Settings), print
    )
    shown = []
    for index, people in enumerate(script):
        image = np.full((240, 640, 3), 128, np.uint8)
        boxes = np.array([[x, 60, 40, 100] for x, _ in people], float).reshape(-1, 4)
        for x, colour in people:
            image[60:160, int(x) : int(x) + 40] = colour
        frame, scores = Frame(index, index * 10**8, image), np.full(len(boxes), 0.95)
        looks = describe_boxes(image, boxes)
        stage.ask(
            frame,
            [Proposals(frame=index, motion=motion, boxes=boxes, scores=scores, looks=looks)],
            [],
        )
        shown.append({track.id: track for track in stage.rule(frame, []).people})
    return shown


@pytest.mark.parametrize("method", METHODS)
def test_people_who_cross_keep_their_ids(method):
    shown = follow(
        method,
        [[(100 + 8 * t, RED), (420 - 8 * t, BLUE)][: 1 if 17 < t < 23 else 2] for t in range(40)],
    )
    assert {who for frame in shown for who in frame} == {1, 2}
    assert shown[-1][1].box[0] > 380 > 140 > shown[-1][2].box[0]
    assert shown[-1][1].id_probability > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_a_hidden_person_coasts_then_is_dropped_then_is_known_by_their_look(method):
    shown = follow(
        method,
        [[(100 + 3 * t, RED)] for t in range(20)] + [[]] * 30 + [[(500, RED), (200, BLUE)]] * 5,
    )
    assert shown[21][1].missed
    assert shown[21][1].box[0] == pytest.approx(163, abs=4)
    assert not shown[30]
    assert shown[-1][1].box[0] == pytest.approx(500, abs=5)
    assert shown[-1][2].box[0] == pytest.approx(200, abs=5)


def test_one_box_round_two_people_is_split_between_them():
    expected = np.array([[100.0, 60, 40, 100], [135, 50, 40, 100], [300, 60, 40, 100]])
    found = np.array([[302.0, 60, 40, 100], [104, 50, 77, 110]])
    boxes, sources, owners = merged.split(found, expected)
    assert (sources.tolist(), owners.tolist()) == ([0, 1, 1], [-1, 0, 1])
    np.testing.assert_allclose(boxes, [found[0], [104, 60, 40, 100], [141, 50, 40, 100]], atol=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_someone_first_seen_again_in_part_gets_their_id_back(method):
    before, behind_a_door = [[(100 + t, RED)] for t in range(20)], [[]] * 15
    shown = follow(method, [*before, *behind_a_door, [(140, BLUE)], *[[(140, RED)]] * 15])
    assert shown[-1].keys() == {1}


@pytest.mark.parametrize("method", METHODS)
def test_a_box_between_two_people_is_not_a_third(method):
    pair = [(100, RED), (135, BLUE)]
    shown = follow(method, [pair] * 10 + [[(118, RED), *pair]] * 10)
    assert {who for frame in shown for who in frame} == {1, 2}


def test_tracks_are_carried_through_the_cameras_motion():
    shown = follow(
        "mht", [[(20 + 50 * t, RED)] for t in range(12)], np.array([[1.0, 0, 50], [0, 1, 0]])
    )
    assert all(frame.keys() == {1} for frame in shown)
    assert abs(shown[-1][1].velocity[0]) < 5


def test_the_person_whose_feet_are_lower_is_in_front():
    boxes = np.array([[0.0, 0, 40, 100], [20, 0, 40, 120], [200, 0, 40, 90]])
    assert occlusion.distances(boxes, 480).argsort().tolist() == [1, 0, 2]
    assert occlusion.covered(boxes, np.ones(3, bool), 480).tolist() == [0.5, 0, 0]
