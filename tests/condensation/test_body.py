"""The 3D body, on people whose 2D joints are exact."""

from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from posewire import Tracker
from posewire.condensation.body.bodies import Bodies
from posewire.condensation.body.bones import STANDARD_M, TO_BONES, angles_deg, unit
from posewire.condensation.body.filter import BodyFilter, BodyModel
from posewire.condensation.body.sight import sight_of_person
from posewire.core import fitted
from posewire.core.angles import ANGLE_NAMES
from posewire.core.camera import Calibration, CameraPose, FrameInfo
from posewire.core.messages import Frame
from posewire.core.poses import Poses
from posewire.core.skeleton import ANKLES, KNEES, SHOULDERS, WRISTS
from posewire.demo.motion import walking, waving
from posewire.settings import Condensation, GroundPlane, Settings
from tests.condensation.figures import LENS, SIZE, seen, squatting, standard

SETTINGS = Settings(condensation=Condensation(body_3d=True))
IMAGE = np.zeros((*SIZE[::-1], 3), np.uint8)
NO_INFO = FrameInfo()


def follow(people, times_s=None, settings=SETTINGS, info=NO_INFO, stints=None, particles=None):
    """One person, a frame for each of `people`."""
    bodies = Bodies(settings)
    for index, person in enumerate(people):
        time_s = index / 30 if times_s is None else times_s[index]
        track = SimpleNamespace(stint=stints[index] if stints else 0)
        quality = replace(settings.best_quality, particles=particles[index] if particles else 32)
        frame = Frame(index, round(1e9 * time_s), IMAGE, info)
        bodies.step(frame, [person], {}, {person.id: track}, quality)
    return people


def error_m(people, poses):
    found = np.array([person.joints_3d for person in people])
    return np.linalg.norm(found - poses, axis=2)[:, 5:].mean()


@pytest.mark.parametrize("heading", [-1.2, 0.0, 2.4])
def test_a_squat_has_its_knee_angle_from_any_side_and_never_pops(heading):
    depths = 0.5 - 0.5 * np.cos(np.linspace(0, 2 * np.pi, 75))
    poses = np.array([standard(squatting(depth), heading) for depth in depths])
    people = follow(list(map(seen, poses)))
    knees = [person.angles_deg["left_knee"] for person in people]
    true = angles_deg(unit(TO_BONES @ poses))[:, ANGLE_NAMES.index("left_knee")]
    assert np.median(np.abs(knees - true)) < 15
    assert error_m(people, poses) < 0.12
    assert np.abs(np.diff([person.joints_3d for person in people], axis=0)).max() < 0.08


def test_an_upper_body_has_its_arms_and_admits_that_its_legs_are_a_guess():
    poses = [standard(waving(squatting(0.9), phase), -1.4) for phase in np.linspace(0, 1, 30)]
    people = follow([seen(pose, (0.2, 1.3, -0.6)) for pose in poses])
    last = people[-1]
    assert {last.state[joint] for joint in KNEES + ANKLES} == {"outside"}
    ours, true = (each[WRISTS[1]] - each[SHOULDERS[1]] for each in (last.joints_3d, poses[-1]))
    assert np.linalg.norm(ours - true) < 0.25
    whole = follow(list(map(seen, poses)))[-1]
    assert (last.sigma_3d[ANKLES] > whole.sigma_3d[ANKLES]).all()


def test_where_a_hidden_joint_is_said_to_be_makes_no_difference():
    def hiding(offset):
        person = seen(standard(walking(0.1)))
        person.joints[WRISTS[0]] += offset, offset, -0.85
        person.state[WRISTS[0]] = "predicted"
        return follow([person])[0]

    np.testing.assert_allclose(hiding(0).joints_3d, hiding(150).joints_3d, atol=0.005)


def test_a_calibration_or_a_field_of_view_straightens_a_wide_lens():
    wide, poses = Calibration.of_view(120, SIZE), [standard(walking(0.2))] * 10

    def error(**camera):
        return error_m(follow([seen(pose, (3, 2.5, 0), wide) for pose in poses], **camera), poses)

    calibrated = error(info=FrameInfo(calibration=wide))
    assert calibrated < 0.8 * error()
    assert error(settings=replace(SETTINGS, ground=GroundPlane(fov_deg=120))) == calibrated


def test_a_known_tilt_helps_and_a_camera_pose_says_the_same():
    tilt = Rotation.from_euler("x", 45, degrees=True)
    poses = [tilt.apply(standard(walking(phase), -1.5)) for phase in np.arange(20) / 30]
    to_world = np.eye(4)
    to_world[:3, :3] = Rotation.from_euler("x", -135, degrees=True).as_matrix()

    def error(**camera):
        return error_m(follow(list(map(seen, poses)), **camera), poses)

    told = error(settings=replace(SETTINGS, ground=GroundPlane(height_m=4, tilt_deg=45)))
    assert told < error()
    assert error(info=FrameInfo(pose=CameraPose.of(to_world))) == pytest.approx(told, abs=1e-3)


def test_a_new_stint_starts_afresh():
    before, after = standard(squatting(1)), standard(walking(0), 2.0)
    people = follow([seen(before), seen(before), seen(after)], stints=[0, 0, 1])
    np.testing.assert_array_equal(people[-1].joints_3d, follow([seen(after)])[0].joints_3d)


def test_the_model_of_walking_places_legs_that_are_hidden():
    model, walk = BodyModel.from_arrays(fitted.load("body")), walking(0)
    person = seen(standard(walk, 0))
    person.joints[KNEES[0] :, 2] = 0
    errors = []
    for prior in (None, walk):
        body = BodyFilter(model, 128, np.random.default_rng(0))
        for index in range(20):
            found = body.step(index / 30, sight_of_person(person, LENS, SIZE), 128, walking=prior)
        errors.append(np.linalg.norm(found.joints - standard(walk, 0), axis=1)[ANKLES].mean())
    assert errors[1] < 0.7 * errors[0]


def test_any_joints_at_any_times_give_a_sound_body():
    rng, people = np.random.default_rng(0), [seen(standard(walking(0))) for _ in range(200)]
    for person in people:
        person.joints[:, :2] = 300 + rng.normal(0, rng.choice([0, 1e-3, 50, 1e5]), (17, 2))
        person.joints[:, 2] = rng.random(17) < rng.choice([0, 0.1, 0.5, 1])
        person.sigma = rng.choice([0, 1, 1e3]) * rng.random(17)
    times_s = np.cumsum(rng.choice([0, 1e-3, 0.03, 0.5, 1e4], 200))
    for person in follow(people, times_s, particles=rng.choice([1, 4, 32], 200).tolist()):
        lengths = np.linalg.norm(TO_BONES @ person.joints_3d, axis=1)
        assert (np.abs(np.log(lengths / STANDARD_M)) < 1).all()
        assert ((person.sigma_3d > 0) & (person.sigma_3d < 3)).all()
        assert all(0 <= angle <= 180 for angle in person.angles_deg.values())


@pytest.mark.parametrize("dynamics", ["joints", "gait"])
def test_the_tracker_publishes_a_body_for_everyone_only_when_asked(scene_frames, dynamics):
    for body_3d in (True, False):
        tracker = Tracker({"condensation": {"body_3d": body_3d, "dynamics": dynamics}})
        for index, (image, _) in enumerate(scene_frames[:3]):
            people = Poses.from_dict(tracker.update(image, index / 30).to_dict()).people
        assert people
        for person in people:
            if body_3d:
                assert (person.joints_3d.shape, person.sigma_3d.shape) == ((17, 3), (17,))
                assert tuple(person.angles_deg) == ANGLE_NAMES
            else:
                assert person.joints_3d is person.sigma_3d is person.angles_deg is None
