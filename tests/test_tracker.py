import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from posewire import Poses, SettingsError, Tracker
from posewire.core.camera import FrameInfo
from posewire.core.messages import Frame
from posewire.demo.world import Scene, demo_scene


def share_of_joints_found(frames, settings=None):
    tracker, hits = Tracker(settings), []
    for index, (image, truth) in enumerate(frames):
        found = np.array(
            [person.joints[5:, :2] for person in tracker.update(image, index / 30).people]
        ).reshape(-1, 1, 12, 2)
        close = np.linalg.norm(found - truth.joints[:, 5:], axis=3) < 0.1 * truth.boxes[:, 3, None]
        hits.append(close.mean(2).max(0, initial=0))
    return np.mean(hits)


def test_finds_everyone_from_the_first_frame_and_keeps_the_contract(scene_frames):
    message = Tracker().update(scene_frames[0][0], 0.5).to_dict()
    assert (
        json.loads(json.dumps(message, allow_nan=False))
        == message
        == Poses.from_dict(message).to_dict()
    )
    assert list(message) == [
        "v",
        "camera",
        "run",
        "frame",
        "time_ns",
        "size",
        "latency_ms",
        "quality",
        "primary",
        "people",
    ]
    assert (message["v"], message["frame"], message["time_ns"], message["size"]) == (
        1,
        0,
        500_000_000,
        [640, 480],
    )
    assert len(message["people"]) == 4
    assert message["primary"] == max(message["people"], key=lambda person: person["box"][3])["id"]
    assert all(
        np.shape(person["joints"]) == (17, 3) and len(person["sigma"]) == len(person["state"]) == 17
        for person in message["people"]
    )


def test_joints_lie_on_the_people(scene_frames):
    assert share_of_joints_found(scene_frames) > 0.88


@pytest.mark.parametrize(
    "settings",
    [{"articulation": {"likelihood": name}} for name in ("silhouette", "colour", "boosted")]
    + [{"articulation": {"likelihood": "colour", "also": {"network": 2}}}],
    ids=["silhouette", "colour", "boosted", "combined"],
)
def test_each_likelihood_beats_the_prior_alone(settings, tmp_path):
    scene = Scene(demo_scene().walkers[3:], size=(960, 720))
    cv2.imwrite(str(tmp_path / "empty.png"), scene.empty())
    frames = [scene.render(index / 30) for index in range(8)]
    known = {"foreground": {"background": str(tmp_path / "empty.png")}}
    assert (
        share_of_joints_found(frames, settings | known)
        > share_of_joints_found(frames, {"articulation": {"likelihood": "none"}}) + 0.05
    )


def test_it_tracks_with_no_network_at_all():
    scene = Scene(demo_scene().walkers[:1])
    classical = {
        "foreground": {"detector": False},
        "articulation": {"verify": False, "likelihood": "silhouette"},
    }
    tracker = Tracker(classical)
    for index in range(25):
        image, truth = scene.render(index / 30)
        people = tracker.update(image if index > 9 else scene.empty(), index / 30).people
    assert len(people) == 1
    np.testing.assert_allclose(people[0].box, truth.boxes[0], atol=20)


def test_a_track_dies_when_its_person_has_gone(scene_frames):
    tracker = Tracker()
    counts = [
        len(tracker.update(image, index / 30).people)
        for index, image in enumerate([image for image, _ in scene_frames] + [Scene().empty()] * 20)
    ]
    assert (counts[44] >= 3, counts[-1]) == (True, 0)


def test_someone_who_walks_out_of_the_frame_and_back_has_their_id_again():
    image = Scene(demo_scene().walkers[3:], size=(1920, 1440)).render(0)[0][380:760, :450]
    shifts = [*[0] * 30, *range(0, 450, 15), *[450] * 60, *range(-450, 0, 15), *[0] * 30]
    tracker, ids = Tracker(), []
    for index, shift in enumerate(shifts):
        frame = cv2.warpAffine(
            image,
            np.array([[1.0, 0, shift], [0, 1, 0]]),
            image.shape[1::-1],
            borderValue=(150, 150, 150),
        )
        ids.append([person.id for person in tracker.update(frame, index / 30).people])
    assert (len(ids[0]), ids[100], ids[-1]) == (1, [], ids[0])


def test_legs_below_the_frame_are_outside_and_doubted():
    image = Scene(demo_scene().walkers[3:], size=(1920, 1440)).render(0)[0][380:680, :450]
    (person,) = Tracker().update(image, 0).people
    assert set(person.state[13:]) == {"outside"}
    assert (person.joints[13:, 1] > 300).all()
    assert person.joints[13:, 2].max() <= 0.1 < 0.5 < person.joints[5:7, 2].min()


def test_black_frozen_noisy_and_resized_frames_give_no_nan(scene_frames):
    rng = np.random.default_rng(0)
    tracker = Tracker(
        {"condensation": {"dynamics": "gait", "evidence": ["flow", "edges", "foreground"]}}
    )
    image = scene_frames[0][0]
    odd = [
        image,
        image,
        0 * image,
        image,
        rng.integers(0, 256, image.shape, np.uint8),
        image,
        image[:17, :301],
        image[:, 100:117],
        image[..., 0],
        cv2.cvtColor(image, cv2.COLOR_BGR2BGRA),
        image,
    ]
    for now, frame in zip(
        [0, 0, 0.03, 0.03, 0.1, 1e6, 1e6, 1e6 + 1, 1e6 + 2, 1e6 + 2.1, 1e6 + 2.2], odd, strict=True
    ):
        message = tracker.update(frame, now).to_dict()
        json.dumps(message, allow_nan=False)
    for step in range(1, 8):  # those whom the grey frame made strangers wait to be known again
        people = tracker.update(image, now + step / 10).people
    assert len(people) == 4


def test_frames_with_one_timestamp_do_not_freeze_the_joints(scene_frames):
    tracker = Tracker()
    for index, (image, _) in enumerate(scene_frames[:30]):
        people = tracker.update(image, min(index, 5) / 30).people
    truth = scene_frames[29][1].joints
    errors = [np.median(np.hypot(*(each.joints[:, :2] - truth).T), 0).min() for each in people]
    assert np.median(errors) < 5


def test_a_held_frame_changes_nobodys_score(scene_frames):
    tracker = Tracker()
    first, *later = (tracker.update(scene_frames[0][0], index / 10).people for index in range(40))
    assert [each.id for each in first] == [1, 2, 3, 4]
    assert all(
        [(each.id, each.score) for each in people] == [(each.id, each.score) for each in first]
        for people in later
    )


@pytest.mark.parametrize("quarters", [1, 3])
def test_a_camera_on_its_side_gives_the_same_pose(quarters):
    image = Scene(demo_scene().walkers[3:], size=(1920, 1440)).render(0)[0][350:800, :450]
    (upright,), tracker = Tracker().update(image, 0).people, Tracker()
    (person,) = tracker.update(np.rot90(image, quarters), 0).people
    x, y = person.joints[5:, :2].T
    back = np.column_stack([449 - y, x] if quarters == 1 else [y, 449 - x])
    assert np.median(np.hypot(*(back - upright.joints[5:, :2]).T)) < 0.03 * upright.box[3]


@pytest.mark.parametrize("effort", ["fast", "balanced", "best"])
def test_each_effort_finds_the_joints_and_says_which_it_is(effort, scene_frames):
    settings = {"articulation.effort": effort}
    assert share_of_joints_found(scene_frames[:6], settings) > 0.85
    assert Tracker(settings).update(scene_frames[0][0], 0).quality.effort == effort


def test_unrelated_photographs_each_give_what_they_give_alone():
    scenes = [
        Scene(demo_scene().walkers[k : k + 2], camera_height_m=2 + k, tilt_deg=10 + 8 * k, seed=k)
        for k in range(3)
    ]
    photographs = [scene.render(k)[0][:, :: (-1) ** k].copy() for k, scene in enumerate(scenes)]
    graph, ids = Tracker().graph, []
    for index, image in enumerate(photographs):
        frame = Frame(index, index * 33_333_333, image, FrameInfo(file_name=f"{index}.jpg"))
        together, alone = graph.step(frame).people, Tracker().update(image, 0).people
        np.testing.assert_allclose(
            [each.joints for each in together], [each.joints for each in alone]
        )
        ids += [each.id for each in together]
    assert ids == list(range(1, len(ids) + 1)) and len(ids) >= 3


def test_a_videos_frames_in_a_folder_are_still_tracked(scene_frames):
    graph, ids = Tracker().graph, set()
    for index, (image, _) in enumerate(scene_frames[::3]):
        frame = Frame(index, index * 10**8, image, FrameInfo(file_name=f"{index}.jpg"))
        ids |= {each.id for each in graph.step(frame).people}
    assert ids == {1, 2, 3, 4}


def test_reset_forgets_everyone_and_the_time(scene_frames):
    tracker = Tracker()
    before = tracker.update(scene_frames[0][0], 5)
    tracker.reset()
    after = tracker.update(scene_frames[0][0], 0)
    assert (after.frame, after.run != before.run) == (0, True)
    assert [each.id for each in after.people] == [each.id for each in before.people]


def test_trackers_share_a_program_with_other_threads_that_use_opencv(scene_frames):
    def follow(_):
        tracker = Tracker()
        for index, (image, _) in enumerate(scene_frames[:15]):
            people = tracker.update(image, index / 30).people
        return np.array([each.joints for each in people])

    threads, counts = cv2.getNumThreads(), set()
    with ThreadPoolExecutor(2) as pool:
        results = [pool.submit(follow, index) for index in range(2)]
        while not all(each.done() for each in results):
            cv2.resize(scene_frames[0][0], (1280, 960))
            counts.add(cv2.getNumThreads())
    assert counts == {threads}
    np.testing.assert_array_equal(results[0].result(), results[1].result())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            {"association": {"method": "magic"}},
            "association.method must be one of .*mht.*not 'magic'",
        ),
        ({"articulation": {"likelyhood": "colour"}}, "did you mean articulation.likelihood"),
        ({"condensation": {"particles": 0}}, "condensation.particles cannot be 0.*>= 1"),
        ({"ground": {"calibration": "camera.yaml"}}, "needs ground.height_m"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Tracker(settings)


@pytest.mark.parametrize(
    ("frame", "now", "cause"),
    [
        (None, 2, "NumPy array"),
        (np.zeros((48, 64, 3)), 2, "uint8"),
        (np.zeros((20, 9000), np.uint8), 2, "8192"),
        (np.zeros((48, 64), np.uint8), 0, "backwards"),
        (np.zeros((48, 64), np.uint8), np.nan, "finite"),
    ],
)
def test_a_wrong_frame_is_named_and_harms_nothing(frame, now, cause):
    tracker, good = Tracker(), np.zeros((48, 64, 3), np.uint8)
    tracker.update(good, 1)
    with pytest.raises(ValueError, match=cause):
        tracker.update(frame, now)
    assert tracker.update(good, 2).frame == 1


def test_flow_is_refused():
    with pytest.raises(SettingsError, match="whole file"):
        Tracker({"association": {"method": "flow"}}).update(np.zeros((48, 64, 3), np.uint8), 0)
