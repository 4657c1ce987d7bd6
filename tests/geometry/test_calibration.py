import cv2
import numpy as np
import pytest

from posewire import PosewireError
from posewire.core.camera import Calibration
from posewire.geometry.calibration import read_calibration
from tests.geometry.test_ground import ROS

MATRIX = np.array([[600, 0, 319.5], [0, 600, 239.5], [0, 0, 1]])
BENT = (0.1, -0.02, 0.001, 0.002)
INI = """# oST version 5.0 parameters

[image]

width
640

height
480

[narrow_stereo/left]

camera matrix
600.000000 0.000000 319.500000
0.000000 600.000000 239.500000
0.000000 0.000000 1.000000

distortion
0.1 -0.02 1e-3 0.002

rectification
1 0 0
"""
KALIBR = f"""cam0:
  camera_model: pinhole
  distortion_coeffs: {list(BENT)}
  distortion_model: radtan
  intrinsics: [600, 600, 319.5, 239.5]
  resolution: [640, 480]
  rostopic: /left/image_raw
cam1:
  camera_model: pinhole
  distortion_coeffs: {list(BENT)}
  distortion_model: equidistant
  intrinsics: [600, 600, 319.5, 239.5]
  resolution: [640, 480]
  rostopic: /right/image_raw
"""
ND_MATRIX = f"""%YAML 1.2
---
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   {{rows: 3, cols: 3, dt: d, data: {MATRIX.ravel().tolist()}}}
distortion_coefficients: !!opencv-nd-matrix
   sizes: [ 4 ]
   dt: d
   data: {list(BENT)}
"""


def ros_with(model, distortion):
    return ROS.replace("plumb_bob", model).replace("[0, 0, 0, 0, 0]", str(list(distortion)))


@pytest.mark.parametrize(
    ("text", "topic", "model"),
    [
        (INI, "", "plumb_bob"),
        (INI.replace("\n", "\r\n"), "", "plumb_bob"),
        (KALIBR, "", "plumb_bob"),
        (KALIBR, "/right/image_raw/compressed", "equidistant"),
        (ND_MATRIX, "", "plumb_bob"),
        (ros_with("fisheye", BENT), "", "equidistant"),
        (ros_with("equidistant", (*BENT, 0)), "", "equidistant"),
    ],
    ids=["ini", "windows", "kalibr", "second camera", "opencv 5", "fisheye", "realsense"],
)
def test_each_tools_file_is_read(text, topic, model, tmp_path):
    (tmp_path / "camera").write_bytes(text.encode())
    expected = Calibration(tuple(MATRIX.ravel()), BENT, model, (640, 480))
    assert read_calibration(str(tmp_path / "camera"), topic) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (KALIBR.replace("pinhole", "omni"), "must be pinhole, not 'omni'"),
        (KALIBR.replace("intrinsics", "other"), "needs intrinsics"),
        (INI.replace("camera matrix", "matrix"), "no camera matrix"),
        (ros_with("double_sphere", BENT), "not 'double_sphere'"),
    ],
    ids=["omni", "no intrinsics", "no matrix", "model"],
)
def test_a_file_of_no_use_says_why(text, cause, tmp_path):
    (tmp_path / "camera").write_text(text)
    with pytest.raises(PosewireError, match=cause):
        read_calibration(str(tmp_path / "camera"))


def test_real_robots_files_are_read(shared):
    files = [each for each in (shared / "data" / "robot").iterdir() if each.suffix != ".bag"]
    read = {file.name: read_calibration(str(file)) for file in files}
    assert read["ost.txt"] == read["ost.yaml"]
    assert (read["kalibr_b.yaml"].model, read["kalibr_b.yaml"].size) == ("equidistant", (752, 480))
    assert len(read["calib8.ini"].distortion) == 8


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
    np.testing.assert_allclose(calibration.pixels(rays, (320, 240)), (pixels + 0.5) / 2 - 0.5)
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
