import cv2
import numpy as np
import pytest

from posewire import PosewireError, Tracker
from posewire.core.camera import Calibration
from posewire.demo.world import Scene, demo_scene
from posewire.geometry import ground
from posewire.geometry.calibration import read_calibration

MATRIX = np.array([[600, 0, 319.5], [0, 600, 239.5], [0, 0, 1]])
ROS = f"""image_width: 640
image_height: 480
camera_matrix: {{rows: 3, cols: 3, data: {MATRIX.ravel().tolist()}}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}}
"""


def test_the_jacobian_is_the_projections_slope():
    state = np.array([5, 1.2, 0, 0, 1.6, 0.02])
    tracker = ground.GroundFilter(2.0, 0.3, np.array([0, 0.1, -0.2]), np.ones(3, bool), 0.01)
    slopes = [
        (tracker.project(state + step)[0] - tracker.project(state - step)[0]) / 2e-6
        for step in 1e-6 * np.eye(6)
    ]
    np.testing.assert_allclose(tracker.project(state)[1], np.transpose(slopes), atol=1e-6)


def test_the_extended_filter_is_statistically_consistent():
    rng, step, valid, errors = np.random.default_rng(0), 0.05, np.ones(3, bool), []
    noise = np.linalg.cholesky(
        ground.ACCELERATION**2 * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
    )
    project = ground.GroundFilter(2.0, 0.2, np.array([0, 0.1, -0.2]), valid, 0.01).project
    for _ in range(150):
        truth = np.array(
            [
                8,
                0,
                *rng.normal(0, ground.SPEED_SIGMA, 2),
                rng.normal(ground.STATURE_M, ground.STATURE_SIGMA_M),
                rng.normal(0, ground.TILT_SIGMA),
            ]
        )
        tracker = ground.GroundFilter(
            2.0, 0.2, project(truth)[0] + rng.normal(0, 0.004, 3), valid, 0.004
        )
        for _ in range(25):
            truth[:4] += np.r_[truth[2:4] * step, 0, 0] + (noise @ rng.normal(size=(2, 2))).ravel()
            tracker.predict(step)
            tracker.correct(project(truth)[0] + rng.normal(0, 0.004, 3), valid, 0.004)
        error = (tracker.state - truth)[:4]
        errors.append(error @ np.linalg.solve(tracker.covariance[:4, :4], error))
    # The dimension of what is published, within three standard errors.
    assert np.mean(errors) == pytest.approx(4, abs=0.7)


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", (-0.3, 0.1, 0.002, -0.001, 0.0)),
        ("rational_polynomial", (0.2, 0.05, 0, 0, 0, 0.5, 0.1, 0)),
        ("equidistant", (0.05, -0.01, 0.0, 0.0)),
    ],
)
def test_distortion_is_undone(model, distortion):
    rays = np.random.default_rng(0).uniform(-0.45, 0.45, (20, 2))
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    pixels = project(
        np.c_[rays, np.ones(20)][:, None], np.zeros(3), np.zeros(3), MATRIX, np.array(distortion)
    )[0].reshape(-1, 2)
    calibration = Calibration(tuple(MATRIX.ravel()), distortion, model, (640, 480))
    np.testing.assert_allclose(calibration.rays(pixels, (640, 480)), rays, atol=1e-4)
    np.testing.assert_allclose(
        calibration.rays((pixels + 0.5) / 2 - 0.5, (320, 240)), rays, atol=1e-4
    )


def test_ros_opencv_and_windows_files_give_one_calibration(tmp_path):
    (tmp_path / "ros.yaml").write_text(ROS)
    (tmp_path / "windows.yaml").write_bytes(ROS.replace("\n", "\r\n").encode("utf-8-sig"))
    storage = cv2.FileStorage(str(tmp_path / "opencv.yaml"), cv2.FILE_STORAGE_WRITE)
    for name, value in {
        "image_width": 640,
        "image_height": 480,
        "camera_matrix": MATRIX,
        "distortion_coefficients": np.zeros((5, 1)),
    }.items():
        storage.write(name, value)
    storage.release()
    assert {read_calibration(str(path)) for path in tmp_path.iterdir()} == {
        Calibration(tuple(MATRIX.ravel()), (0.0,) * 5, size=(640, 480))
    }


def test_an_uncalibrated_file_is_refused(tmp_path):
    (tmp_path / "zero.yaml").write_text(ROS.replace("600.0", "0"))
    with pytest.raises(PosewireError, match="focal lengths"):
        read_calibration(str(tmp_path / "zero.yaml"))


def test_range_is_within_a_tenth_on_a_rendered_scene_with_a_moving_camera(tmp_path):
    (tmp_path / "camera.yaml").write_text(ROS)
    scene, errors = Scene(demo_scene().walkers[:2], sway_m=0.8, pan_deg=6), []
    tracker = Tracker(
        {
            "ground": {
                "calibration": str(tmp_path / "camera.yaml"),
                "height_m": scene.camera_height_m,
                "tilt_deg": scene.tilt_deg,
            }
        }
    )
    for now in np.arange(60) / 15:
        image, truth = scene.render(now)
        for person in tracker.update(image, now).people:
            true_position = truth.ground_m[np.abs(truth.boxes - person.box).sum(1).argmin()]
            errors.append(
                np.hypot(*(person.ground.position_m - true_position)) / np.hypot(*true_position)
            )
    assert len(errors) > 100
    assert np.quantile(errors, 0.9) < 0.1
