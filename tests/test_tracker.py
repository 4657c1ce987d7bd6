import json

import cv2
import numpy as np
import onnx.helper
import pytest

from posewire import Poses, SettingsError, Tracker
from posewire.core.compiled import KERNELS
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
    assert len(message["people"]) == 4


def test_nothing_compiles_in_mid_stream(scene_frames):
    tracker = Tracker()
    before = [len(kernel.signatures) for kernel in KERNELS]
    for index, (image, _) in enumerate(
        [*scene_frames, (Scene().empty(), None), *scene_frames[::-4]]
    ):
        frozen = np.roll(image, 3 * index * (index > 20), axis=1)[:, ::-1]
        frozen.flags.writeable = False
        tracker.update(frozen, index / 10)
    assert [
        kernel.__name__
        for kernel, count in zip(KERNELS, before, strict=True)
        if len(kernel.signatures) != count
    ] == []


def test_a_users_own_heatmap_model_places_the_joints(tmp_path):
    bumps = np.exp(
        -(np.square(np.indices((64, 48)) - np.array([16, 24])[:, None, None]).sum(0)) / 8
    ) * np.ones((1, 17, 1, 1))
    constant = onnx.helper.make_node(
        "Constant", [], ["maps"], value=onnx.numpy_helper.from_array(bumps.astype(np.float32))
    )
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
        for name, shape in (("image", [1, 3, 256, 192]), ("maps", bumps.shape))
    ]
    model = onnx.helper.make_model(
        onnx.helper.make_graph([constant], "model", *ends),
        ir_version=8,
        opset_imports=[onnx.helper.make_opsetid("", 17)],
    )
    onnx.save(model, tmp_path / "own.onnx")
    tracker = Tracker({"articulation.model.path": str(tmp_path / "own.onnx")})
    (person,) = tracker.update(Scene(demo_scene().walkers[:1]).render(0)[0], 0).people
    x, y, width, height = person.box
    np.testing.assert_allclose(
        person.joints[5:7, :2], [[x + width / 2, y + 0.19 * height]] * 2, atol=0.1 * height
    )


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
