"""The default path, with scripted evidence in place of the networks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from posewire.association.entry import State
from posewire.association.evidence import odds_of
from posewire.association.stage import AssociationStage
from posewire.core.boxes import overlaps, stacked
from posewire.core.looks import NO_MASK, describe, describe_boxes
from posewire.core.messages import IDENTITY, MODES, Frame, Parts, Proposals, Sighting
from posewire.core.standing import standing_in
from posewire.core.validation import checked
from posewire.settings import Settings

RED, BLUE, GREEN = (30, 30, 200), (200, 60, 30), (60, 170, 60)
CLEAR = 6.0  # odds


class Body(NamedTuple):
    x: float
    colour: tuple = RED
    odds: float = CLEAR  # what a look at it comes to
    novelty: float = 1.0
    agitation: float = np.inf
    verdict: float | None = None  # what the judge says, if it is asked

    @property
    def box(self):
        return np.array([self.x, 60.0, 40, 100])


class Script:
    """Plays foreground and articulation: it proposes every body, and a look finds the nearest."""

    def __init__(self, fps=10, settings=None):
        self.stage = AssociationStage(checked(settings or {}, Settings), print)
        self.fps, self.index, self.verdicts = fps, -1, 0
        self.delayed, roster = [], self.stage.roster
        neutral = {kind: np.append(each, 0) for kind, each in roster.numbers.weights.items()}
        roster.numbers = replace(roster.numbers, first_weights=neutral)  # proposals add nothing

    def sighting(self, key, body, image):
        joints, modes = standing_in(body.box), np.zeros((17, MODES, 4))
        modes[:, 0, :2], modes[:, 0, 2:] = joints, 1
        seen = Sighting(
            key=key,
            box=body.box,
            presence=0.0,
            novelty=body.novelty,
            agitation=body.agitation,
            look=describe(image, joints, np.ones(17), NO_MASK, body.box),
            modes=modes,
            visibility=np.ones(17),
            sigma=np.ones(17),
            window=body.box,
            mask=NO_MASK,
        )
        numbers = self.stage.roster.numbers
        seen.presence = (body.odds - odds_of(seen, (640, 240), numbers)) / numbers.weights["light"][
            0
        ]
        return seen

    def show(self, *bodies, also_proposed=(), score=0.55, cut=False, late=False, silent=False):
        """One frame. Returns the published people by id."""
        self.index += 1
        image = np.full((240, 640, 3), 128, np.uint8)
        for body in bodies:
            image[60:160, max(0, int(body.x)) : int(body.x) + 40] = body.colour
        frame = Frame(self.index, round(self.index * 1e9 / self.fps), image)
        real = stacked([body.box for body in bodies])
        boxes = np.vstack([real, *also_proposed])
        proposals = Proposals(
            frame=self.index,
            motion=IDENTITY,
            cut=cut,
            boxes=boxes,
            scores=np.full(len(boxes), score),
            looks=describe_boxes(image, boxes),
        )
        parts = Parts(frame=self.index, time_ns=frame.time_ns, sightings=[])
        for look in self.stage.ask(frame, [proposals], []).looks:
            shares = overlaps(look.box[None], real)[0][0]
            if shares.max(initial=0) > 0.15:
                body = bodies[shares.argmax()]
                parts.sightings.append(self.sighting(look.key, body, image))
                if look.doubted and body.verdict is not None:
                    parts.sightings[-1].verdict = body.verdict
                    self.verdicts += 1
            else:
                parts.empty.append(look.key)
        heard, self.delayed = (self.delayed, [parts]) if late else ([parts], [])
        self.tracks = self.stage.rule(frame, [] if silent else heard)
        return {person.id: person for person in self.tracks.people}

    def repeat(self, frames, *bodies, **options):
        return [self.show(*bodies, **options) for _ in range(frames)]

    @property
    def states(self):
        return [entry.state for entry in self.stage.roster.entries]


def ids_in(frames):
    return {who for frame in frames for who in frame}


def test_someone_clear_is_published_in_their_first_frame_and_ids_count_arrivals():
    script = Script()
    assert ids_in(script.repeat(5, Body(500, odds=-6))) == set()
    assert script.show(Body(100)).keys() == {1}
    assert script.show(Body(100), Body(300, BLUE))[2].box[0] == pytest.approx(300)


@pytest.mark.parametrize(
    ("settings", "fps", "agitation", "share"),
    [
        ({}, 30, 0.1, 1 / 2),
        ({}, 30, 3.0, 1 / 2),
        ({}, 30, 5.0, 1),
        ({}, 15, 0.1, 1),
        ({"articulation.effort": "best"}, 30, 0.0, 1),
        ({"condensation.evidence": []}, 30, 0.1, 1),
    ],
)
def test_flow_stands_in_for_some_looks_at_someone_slow(settings, fps, agitation, share):
    frames = Script(fps, settings).repeat(36, Body(100, agitation=agitation))
    assert all(frame[1].sighting for frame in frames[:4])
    assert np.mean([frame[1].sighting is not None for frame in frames[6:]]) == pytest.approx(share)


def test_a_verdict_keeps_out_what_looks_alone_would_publish():
    assert ids_in(Script().repeat(20, Body(100, odds=2.5))) == {1}
    assert ids_in(Script().repeat(20, Body(100, odds=2.5, verdict=-4))) == set()


def test_a_verdict_lets_in_and_keeps_someone_whom_looks_alone_would_not():
    assert ids_in(Script().repeat(40, Body(100, odds=-0.5))) == set()
    frames = Script().repeat(40, Body(100, odds=-0.5, verdict=3))
    assert all(frame.keys() == {1} for frame in frames[3:])


def test_something_let_in_on_a_weak_verdict_is_judged_again_and_dropped():
    script = Script()
    assert ids_in(script.repeat(3, Body(100, odds=2.5, verdict=0.5))) == {1}
    assert ids_in(script.repeat(30, Body(100, odds=1.5, verdict=-5))[15:]) == set()


@pytest.mark.parametrize(("body", "most"), [(Body(100, verdict=4), 1), (Body(100, verdict=0), 8)])
def test_verdicts_on_someone_clear_die_away(body, most):
    script = Script()
    script.repeat(200, body)
    assert 1 <= script.verdicts <= most


@pytest.mark.parametrize("frames", range(12, 18))
@pytest.mark.parametrize(("verdict", "ids"), [(-9, set()), (3, {1})])
def test_nobody_is_published_on_an_old_verdict(frames, verdict, ids):
    script = Script()
    assert ids_in(script.repeat(frames, Body(100, odds=-1.2, verdict=0.8))) == set()
    assert ids_in(script.repeat(12, Body(100, odds=4, verdict=verdict))) == ids


def test_a_place_that_the_judge_refuted_is_not_judged_in_every_frame():
    script = Script(30)
    assert ids_in(script.repeat(30, Body(100, odds=0, verdict=-8), score=0.9)) == set()
    assert 2 <= script.verdicts <= 5


def test_a_false_proposal_leaves_nothing_behind():
    script = Script()
    assert ids_in(script.repeat(5, also_proposed=[Body(200).box])) == set()
    assert script.states == []


def test_someone_doubtful_is_followed_unpublished_until_they_come_clear():
    script = Script()
    doubtful = script.stage.roster.numbers.dismiss / 2
    assert ids_in(script.repeat(3, Body(100, odds=doubtful))) == set()
    assert script.states == [State.CANDIDATE]
    assert script.repeat(5, Body(100))[-1].keys() == {1}


@pytest.mark.parametrize("side", [-1, 1])
def test_a_picture_that_does_not_change_changes_no_verdict(side):
    script = Script()
    odds = script.stage.roster.numbers.confirm + 0.4 * side
    first = script.show(Body(100, odds=odds))
    (entry,) = script.stage.roster.entries
    score, later = entry.score, script.repeat(100, Body(100, odds=odds, novelty=0))
    assert len(first) == (side > 0)
    assert all(frame.keys() == first.keys() for frame in later)
    assert entry.score == score


def test_two_proposals_of_one_body_are_one_person():
    frames = Script().repeat(10, Body(100), also_proposed=[Body(118).box, Body(82).box])
    assert all(frame.keys() == {1} for frame in frames)


def test_one_miss_is_coasted_through():
    script = Script()
    script.repeat(10, Body(100))
    assert script.show()[1].missed
    assert not script.show(Body(100))[1].missed


def test_someone_hidden_goes_on_at_their_speed_before_the_occluder_slowed_their_box():
    script = Script(fps=30)
    for x in [*range(100, 220, 4), *np.arange(217.0, 222, 1)]:
        script.show(Body(x))
    assert script.show()[1].velocity[0] > 100


def test_a_hidden_person_coasts_is_lost_and_is_gone():
    script, states = Script(), []
    script.repeat(30, Body(100))
    for _ in range(110):
        script.show()
        states += script.states or [State.GONE]
    assert list(dict.fromkeys(states)) == [State.COASTING, State.LOST, State.GONE]
    assert states.index(State.LOST) in (4, 5)
    assert script.show(Body(100)).keys() == {2}


def test_a_run_of_middling_looks_ends_someone_confirmed():
    script = Script()
    script.repeat(10, Body(100))
    numbers = script.stage.roster.numbers
    frames = script.repeat(60, Body(100, odds=numbers.glimpse + 0.01))
    assert (len(frames[0]), len(frames[-1])) == (1, 0)


def test_a_late_sighting_is_not_taken_as_current():
    script = Script()
    for step in range(40):
        people = script.show(Body(100 + 8 * step), late=step > 15)
    assert people[1].box[0] == pytest.approx(100 + 8 * step, abs=2)
    assert (people[1].sighted_frame, script.tracks.answer) == (step - 1, "late")


def test_while_articulation_is_silent_the_detector_is_followed():
    script = Script()
    script.repeat(10, Body(100))
    for step in range(25):
        people = script.show(Body(100 + 2 * step), silent=True)
    assert people[1].box[0] == pytest.approx(100 + 2 * step, abs=3)
    assert script.tracks.answer == "silent"


def test_someone_who_returns_elsewhere_has_their_id_and_never_another():
    script = Script()
    stint = script.repeat(20, Body(100))[-1][1].stint
    script.repeat(30)
    frames = script.repeat(10, Body(500))
    assert ids_in(frames) == {1}
    assert 1 in frames[5]
    assert frames[-1][1].stint != stint


def test_nobody_is_kept_waiting_for_an_id_longer_than_it_was_in_use():
    def frames_waited(frames_seen):
        script = Script(30)
        script.repeat(frames_seen, Body(100))
        script.repeat(60)
        return sum(not frame for frame in script.repeat(30, Body(1, BLUE)))

    assert frames_waited(3) <= 3 < frames_waited(60)


def test_a_stranger_where_someone_was_lost_does_not_get_their_id():
    script = Script()
    script.repeat(20, Body(100))
    script.repeat(15)
    assert ids_in(script.repeat(10, Body(100, BLUE))) == {2}


def test_someone_who_walks_out_is_not_looked_for_where_they_left():
    script = Script(fps=30)
    for x in range(480, 604, 4):
        script.show(Body(x))
    script.show()
    (entry,) = script.stage.roster.entries
    assert (entry.state, entry.track) == (State.LOST, None)
    assert ids_in(script.repeat(20, Body(598, BLUE))) == {2}
    assert ids_in(script.repeat(20, Body(100), Body(598, BLUE))) == {1, 2}


def test_someone_in_view_throughout_keeps_their_id_when_the_light_changes():
    script = Script()
    frames = script.repeat(20, Body(100)) + script.repeat(20, Body(100, (250, 250, 250)))
    assert all(frame.keys() == {1} and frame[1].id_probability > 0.9 for frame in frames)


def test_a_new_id_is_not_doubted_for_a_jump_from_before_it_was_given():
    script = Script()
    script.repeat(2)
    script.show(Body(100, odds=0))
    assert ids_in(script.repeat(4, Body(124))) == {1}
    assert all(frame.keys() == {1} for frame in script.repeat(20, Body(124, BLUE)))


def test_a_track_that_slides_on_to_a_stranger_gives_up_its_id():
    script = Script()
    script.repeat(20, Body(100))
    script.show()
    frames = script.repeat(15, Body(100, BLUE))
    assert frames[-1].keys() == {2}
    assert all(frame[1].id_probability < 0.9 for frame in frames[1:] if 1 in frame)


def test_a_cut_starts_afresh_on_that_very_frame_and_people_are_known_again_after_it():
    script = Script()
    script.repeat(10, Body(100))
    assert script.show(Body(100, GREEN), cut=True).keys() == {2}
    script.repeat(10, Body(100, GREEN))
    assert script.show(Body(400), cut=True).keys() == {1}


@pytest.mark.parametrize("fps", [1, 2, 30])
def test_a_walker_has_one_id_at_any_frame_rate(fps):
    script = Script(fps)
    frames = [script.show(Body(50 + 70 * step / fps)) for step in range(7 * fps)]
    assert all(frame.keys() == {1} for frame in frames)


def test_someone_who_passes_behind_another_does_not_take_their_look_for_a_change_of_body():
    script = Script(fps=30)
    frames = []
    for step in range(90):
        behind, front = Body(200 + 2 * step), Body(290, BLUE)
        frames.append(script.show(*([front] if abs(behind.x - front.x) < 12 else [behind, front])))
    assert ids_in(frames) == {1, 2}
    assert frames[-1][1].box[0] == pytest.approx(378, abs=3)
