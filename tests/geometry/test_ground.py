"""People in metres, from simulated boxes."""

import math
from dataclasses import replace

import numpy as np
import pytest

from posewire import PosewireError, Tracker
from posewire.core.camera import FrameInfo
from posewire.core.messages import Frame
from posewire.demo.world import Scene, demo_scene
from posewire.geometry import rigid
from posewire.geometry.ground import GroundTracker
from posewire.settings import GroundPlane
from tools.benchmarks.metres import speeds_while_yawing
from tools.streets import NO_PIXELS, STREETS, Street, box_of, frame_at, scores, track_of

ROS = """image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [600.0, 0.0, 319.5, 0.0, 600.0, 239.5, 0.0, 0.0, 1.0]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
"""
HEIGHT_M, FPS = 1.2, 15
AHEAD = rigid.mounted((0, 0, HEIGHT_M))


class Rig:
    """One person, with exact boxes."""

    def __init__(self, **settings):
        self.warnings, self.frames = [], 0
        self.tracker = GroundTracker(
            GroundPlane(**{"height_m": HEIGHT_M} | settings), self.warnings.append
        )

    @property
    def now(self):
        return self.frames / FPS

    def see(self, place, pose=AHEAD, told=..., stature_m=1.68, **options):
        """`told` is the pose that the tracker is given."""
        person = track_of(1, box_of(np.array([*place, 0.0]), stature_m, pose), **options)
        self.tracker.update(frame_at(self.now, pose if told is ... else told), [person])
        self.frames += 1
        return person


def speed(place):
    return math.hypot(*place.velocity_m_s)


def yawing(time_s):
    return rigid.mounted((0.5 * time_s, 0, HEIGHT_M), yaw=0.3 * np.sin(2 * time_s))


@pytest.mark.parametrize(("name", "posed"), [("pram", True), ("rover", False), ("car", False)])
def test_the_ellipses_hold_the_truth_on_sloping_streets(name, posed):
    report = scores(replace(STREETS[name], fps=8), 5, range(10), posed=posed)
    assert 88 < report["position_covered"] < 99.8
    assert report["velocity_covered"] > 90
    assert report["position"] < 6 * np.mean(STREETS[name].ranges_m)  # in cm: 6 % of the range
    assert report["velocity"] < 70


@pytest.mark.parametrize("error_deg", [-3, 3])
def test_people_reveal_an_error_of_tilt(error_deg):
    street = Street(tilt_deg=5 + error_deg, slope_deg=0, children=0, fps=8, people=10)
    tracker, ratios = GroundTracker(GroundPlane(height_m=street.height_m, tilt_deg=5)), []
    for moment in street.moments(8, seed=0):
        tracker.update(frame_at(moment.time_s), moment.people)
        found = np.array([person.ground.position_m[0] for person in moment.people])
        ratios.append(np.median(found / moment.ground[:, 0]))
    # Left alone, three degrees would be a third of the range.
    assert np.median(ratios[-20:]) == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize(("roll", "pitch"), [(0, 0), (0.3, 0.1), (-0.5, -0.1), (np.pi, 0.1)])
def test_the_whole_pose_is_used(roll, pitch):
    pose = rigid.mounted((100, -40, HEIGHT_M), roll, pitch, yaw=np.pi / 2)
    person = Rig().see((99, -34), pose)
    np.testing.assert_allclose(person.world.position_m, (99, -34), atol=0.3)
    np.testing.assert_allclose(person.ground.position_m, (6, 1), atol=0.3)
    assert person.world.covariance[1, 1] == pytest.approx(person.ground.covariance[0, 0])


def test_someone_still_is_still_in_the_world_and_comes_nearer_on_the_ground():
    rig = Rig()
    people = [rig.see((7, 0), yawing(rig.now)) for _ in range(45)]
    assert max(speed(person.world) for person in people) < 0.05
    assert speed(people[-1].ground) == pytest.approx(0.5, abs=0.05)
    assert people[-1].ground.velocity_m_s[0] < 0
    assert not rig.warnings


@pytest.mark.parametrize("pace", [0.4, 1.3, 3.0])
def test_any_pace_is_measured(pace):
    rig = Rig()
    people = [rig.see((9, pace * (rig.now - 1.3))) for _ in range(39)]
    np.testing.assert_allclose(people[-1].world.velocity_m_s, (0, pace), atol=0.1, rtol=0.03)


@pytest.mark.parametrize("shift", [(0.4, 0, 0), (-30, 8, 2.0), (0, 0, 0.5)])
def test_a_reset_of_the_odometry_is_said_and_is_no_velocity(shift):
    reset = rigid.turn(2, shift[2])
    reset[:2, 3] = shift[:2]
    rig = Rig()
    people = [rig.see((7, 0), yawing(rig.now)) for _ in range(20)]
    people += [rig.see((7, 0), yawing(rig.now), reset @ yawing(rig.now)) for _ in range(20)]
    assert max(speed(person.world) for person in people) < 0.1
    assert max(speed(person.ground) for person in people) < 0.6
    np.testing.assert_allclose(people[-1].world.position_m, (reset @ (7, 0, 0, 1))[:2], atol=0.2)
    assert ["jumped" in warning for warning in rig.warnings] == [True]


def test_missing_odometry_is_said_and_is_no_velocity():
    rig, people = Rig(), []
    for index in range(45):
        people.append(rig.see((7, 0), yawing(rig.now), None if 15 <= index < 30 else ...))
    assert [person.world is None for person in people] == [False] * 15 + [True] * 15 + [False] * 15
    assert all(person.ground for person in people)
    assert max(speed(person.world) for person in people if person.world) < 0.05
    assert ["missing" in warning for warning in rig.warnings] == [True]


@pytest.mark.parametrize("told", [AHEAD, None])
@pytest.mark.parametrize("stint", [0, 1])
@pytest.mark.parametrize("other", [(5, 1.5), (8, 0)])
def test_an_id_that_changes_body_is_no_velocity(other, stint, told):
    rig = Rig()
    people = [rig.see((5, 0), told=told) for _ in range(20)]
    people += [rig.see(other, told=told, stint=stint) for _ in range(10)]
    assert max(speed(person.ground) for person in people) < 0.3
    np.testing.assert_allclose(people[20 if stint else 24].ground.position_m, other, atol=0.3)


def test_only_a_look_is_a_measurement():
    rig = Rig()
    looked = [rig.see((5, 0)) for _ in range(10)][-1]
    coasting = [rig.see((4, 1), looked=False) for _ in range(10)]
    np.testing.assert_allclose(coasting[-1].world.position_m, looked.world.position_m, atol=0.02)
    assert (np.diff([each.world.covariance[1, 1] for each in [looked, *coasting]]) > 0).all()


def test_someone_who_crouches_stays_where_they_are():
    rig = Rig()
    people = [
        rig.see((4, 0), stature_m=np.interp(rig.now, [1, 1.6], [1.68, 1.0])) for _ in range(45)
    ]
    assert max(speed(person.world) for person in people) < 0.4
    np.testing.assert_allclose(people[-1].world.position_m, (4, 0), atol=0.3)


def test_a_child_nearby_is_not_taken_for_an_adult_further_off():
    assert Rig().see((3.5, 0), stature_m=1.0).world.position_m[0] == pytest.approx(3.5, rel=0.12)


def test_stature_gives_the_range_once_the_feet_have_left_the_picture():
    rig = Rig()
    people = [rig.see((5 - rig.now, 0), stature_m=1.75) for _ in range(53)]
    assert people[-1].box[1] + people[-1].box[3] == 480
    assert people[-1].world.position_m[0] == pytest.approx(5 - 52 / FPS, abs=0.2)


def test_odd_boxes_and_times_give_finite_positive_covariances():
    rng = np.random.default_rng(0)
    for tilt_deg in (-90, -20, 0, 45, 90):
        tracker = GroundTracker(GroundPlane(height_m=rng.uniform(0.05, 9), tilt_deg=tilt_deg))
        for time_s in np.cumsum(rng.choice([0, 1e-6, 0.03, 0.03, 2, 60, -1], 40)):
            people = [
                track_of(identity, rng.uniform(0, 700, 4) * rng.choice([0.002, 1], 4))
                for identity in rng.permutation(5)[: rng.integers(5)].tolist()
            ]
            tracker.update(frame_at(time_s), people)
            for person in people:
                assert np.isfinite([person.ground.position_m, person.ground.velocity_m_s]).all()
                assert np.linalg.eigvalsh(person.ground.covariance).min() > 0


def test_the_poses_say_where_a_box_goes_in_a_fast_turn():
    rig, turned = Rig(), rigid.mounted((0, 0, HEIGHT_M), pitch=0.03, yaw=0.2)
    before = rig.see((5, -1)).box
    motion = rig.tracker.image_motion(frame_at(rig.now, turned))
    after = box_of(np.array([5, -1, 0]), 1.68, turned)
    middles = [box[:2] + box[2:] / 2 for box in (before, after)]
    assert math.dist(*middles) > 100
    np.testing.assert_allclose(motion @ (*middles[0], 1), middles[1], atol=2)
    assert rig.tracker.image_motion(frame_at(1.0)) is None


def test_a_field_of_view_serves_for_a_calibration():
    person = track_of(1, box_of(np.array([6, 1, 0]), 1.68, AHEAD))
    GroundTracker(GroundPlane(height_m=HEIGHT_M, fov_deg=65)).update(
        Frame(0, 0, NO_PIXELS), [person]
    )
    np.testing.assert_allclose(person.ground.position_m, (6, 1), atol=0.15)


def test_what_metres_lack_is_said(tmp_path):
    for info, cause in (
        (FrameInfo(), "ground.calibration or ground.fov_deg"),
        (FrameInfo(calibration_fault="an odd lens"), "an odd lens"),
    ):
        with pytest.raises(PosewireError, match=cause):
            Rig().tracker.update(Frame(0, 0, NO_PIXELS, info), [])
    with pytest.raises(PosewireError, match=r"^ground\.fov_deg needs ground\.height_m"):
        Tracker({"ground": {"fov_deg": 60}})
    rig = Rig(height_m=0)
    assert rig.see((5, 0)).world is None
    assert "ground.height_m" in rig.warnings[0]

    (tmp_path / "poses.txt").write_text("0 0 0 0 -0.5 0.5 -0.5 0.5")
    with pytest.raises(PosewireError, match=r"z = 0\.00, so set ground\.height_m"):
        Rig(height_m=0, trajectory=str(tmp_path / "poses.txt")).see((5, 0), told=None)


def test_a_trajectory_is_read_on_the_sources_clock_and_its_z_may_be_the_height(tmp_path):
    lines = [f"{100 + second} {second} 0 {HEIGHT_M} -0.5 0.5 -0.5 0.5" for second in range(3)]
    (tmp_path / "poses.txt").write_text("\n".join(lines))
    rig, places = Rig(height_m=0, trajectory=str(tmp_path / "poses.txt"), fov_deg=65), []
    for stamp_s in (0.0, 101.5):
        person = track_of(1, box_of(np.array([5, 0, 0]), 1.68, AHEAD))
        rig.tracker.update(Frame(0, 0, NO_PIXELS, FrameInfo(stamp_ns=int(stamp_s * 1e9))), [person])
        places.append(person.world)
    assert places[0] is None
    np.testing.assert_allclose(places[1].position_m, (6.5, 0), atol=0.2)
    assert "runs from 100.00 to 102.00 s" in rig.warnings[0]
    assert "z = 0" in rig.warnings[1]


def test_range_is_within_a_tenth_on_a_rendered_scene_with_a_moving_camera(tmp_path):
    (tmp_path / "camera.yaml").write_text(ROS)
    scene, errors = Scene(demo_scene().walkers[:2], sway_m=0.8, pan_deg=6), []
    lens = {"calibration": str(tmp_path / "camera.yaml")}
    tracker = Tracker(
        {"ground": lens | {"height_m": scene.camera_height_m, "tilt_deg": scene.tilt_deg}}
    )
    for now in np.arange(45) / 15:
        image, truth = scene.render(now)
        for person in tracker.update(image, now).people:
            true_position = truth.ground_m[np.abs(truth.boxes - person.box).sum(1).argmin()]
            errors.append(
                math.dist(person.ground.position_m, true_position) / math.hypot(*true_position)
            )
    assert len(errors) > 70
    assert np.quantile(errors, 0.9) < 0.1


def test_a_rendered_person_stays_still_while_the_camera_yaws():
    ids, speeds = zip(*speeds_while_yawing(6, seconds=3), strict=True)
    assert len(speeds) > 35
    assert len(set(ids)) == 1
    assert np.quantile(speeds, 0.9) < 0.15
