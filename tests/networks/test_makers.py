"""Other people's models: built here, since the real ones cannot be in a test."""

import http.server
import io
import threading
import zipfile

import cv2
import numpy as np
import onnx.helper
import pytest
from scipy.ndimage import center_of_mass

from posewire import PosewireError, Tracker
from posewire.articulation.joint_body import JointBody
from posewire.articulation.reader import Reader
from posewire.core.candidates import heaviest
from posewire.demo.world import Scene, demo_scene
from posewire.networks import downloads
from posewire.networks.makers import MakersModel
from posewire.settings import Articulation, CustomModel

BOX = np.array([200.0, 100, 90, 240])
_JOINTS = demo_scene().render(0)[1].joints[3]
POSE = 0.5 + (_JOINTS - _JOINTS.mean(0)) / np.ptp(_JOINTS[:, 1]) * (0.8, 0.6)  # in the window


def constant_model(size, *outputs):
    """The bytes of a model that takes `size`, and always gives these arrays."""
    names = [f"output{index}" for index in range(len(outputs))]
    nodes = [
        onnx.helper.make_node(
            "Constant", [], [name], value=onnx.numpy_helper.from_array(np.float32(each))
        )
        for name, each in zip(names, outputs, strict=True)
    ]
    shapes = [
        ("image", ["batch", 3, size[1], size[0]]),
        *zip(names, map(np.shape, outputs), strict=True),
    ]
    image, *ends = (
        onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in shapes
    )
    graph = onnx.helper.make_graph(nodes, "model", [image], ends)
    versions = {"ir_version": 8, "opset_imports": [onnx.helper.make_opsetid("", 17)]}
    return onnx.helper.make_model(graph, **versions).SerializeToString()


def bumps_along(length, peaks, sigma):
    return np.exp(-0.5 * ((np.arange(length) - peaks[:, None]) / sigma) ** 2)


def decoded(path):
    maps, peaks = MakersModel(CustomModel(path=str(path)))(np.zeros((480, 640, 3), np.uint8), BOX)
    return heaviest(JointBody().estimate(maps, np.ones(17)).modes)[:, :2], maps, peaks


@pytest.mark.parametrize(("size", "joints"), [((192, 256), 17), ((288, 384), 26)])
def test_simcc_is_decoded_as_its_makers_decode_it(size, joints, tmp_path):
    bins = np.resize(np.rint(2 * POSE * size), (joints, 2))
    scores = [0.8 * bumps_along(2 * size[axis], bins[:, axis], 10)[None] for axis in (0, 1)]
    (tmp_path / "simcc.onnx").write_bytes(constant_model(size, *scores))
    found, _, peaks = decoded(tmp_path / "simcc.onnx")
    # Their way: the best bin, at two a pixel, of a window 1.25 times the box at the input's shape.
    extent = 1.25 * BOX[3] * np.array([size[0] / size[1], 1])
    expected = bins[:17] / 2 / size * extent + BOX[:2] + BOX[2:] / 2 - extent / 2
    np.testing.assert_allclose(found, expected, atol=1.2)
    np.testing.assert_allclose(peaks, 0.8, atol=0.08)


def test_heatmaps_keep_their_own_resolution_and_their_size_is_read_from_the_file(tmp_path):
    cells = POSE * (72, 96)
    bumps = bumps_along(96, cells[:, 1], 2)[:, :, None] * bumps_along(72, cells[:, 0], 2)[:, None]
    (tmp_path / "maps.onnx").write_bytes(constant_model((288, 384), bumps[None]))
    found, maps, _ = decoded(tmp_path / "maps.onnx")
    assert maps.logits.shape == (17, 96, 72)
    expected = maps.window[:2] + (cells + 0.5) * maps.window[2:] / (72, 96)
    np.testing.assert_allclose(found, expected, atol=1)


class Painter:
    """Stands for a model's session: it puts every joint on the crop's bright spot."""

    input_size = (192, 256)

    def __init__(self, cells_stand_for_px):
        self.first_px = cells_stand_for_px

    def output_shapes(self, size):
        return [(1, 17, 64, 48)]

    def __call__(self, pixels):
        spot = pixels[0, 0] - pixels[0, 0].min()
        x, y = ((np.array(center_of_mass(spot**8)[::-1]) - self.first_px) / 4)[:, None]
        return [np.tile(np.outer(bumps_along(64, y, 2), bumps_along(48, x, 2)), (1, 17, 1, 1))]


@pytest.mark.parametrize("mirrored_too", [False, True])
@pytest.mark.parametrize("cells_stand_for_px", [0, 1.5])
def test_joints_are_unbiased_whichever_pixel_a_cell_stands_for(
    cells_stand_for_px, mirrored_too, monkeypatch
):
    monkeypatch.setattr("posewire.networks.makers.session", lambda *_: Painter(cells_stand_for_px))
    model, errors = MakersModel(CustomModel(path="painter.onnx")), []
    for spot in np.random.default_rng(0).integers(BOX[:2], BOX[:2] + BOX[2:], (16, 2)):
        image = cv2.circle(np.zeros((480, 640, 3), np.uint8), spot.tolist(), 5, (255,) * 3, -1)
        maps, _ = model(image, BOX, mirrored_too=mirrored_too)
        errors.append(heaviest(JointBody().estimate(maps, np.ones(17)).modes)[0, :2] - spot)
    assert np.abs(np.mean(errors[8:], axis=0)).max() < 0.5  # read the other way, it is 1.8


def test_our_network_fills_in_what_a_model_does_not_see(tmp_path):
    (tmp_path / "blind.onnx").write_bytes(constant_model((192, 256), np.zeros((1, 17, 64, 48))))
    image, truth = Scene(demo_scene().walkers[:1]).render(0)
    reader = Reader(Articulation(model=CustomModel(path=str(tmp_path / "blind.onnx"))))
    reading = reader.networks["full"](image, truth.boxes[0])
    maps, _ = reader.by_makers(image, truth.boxes[0], reading, mirrored_too=False)
    filled, ours = (
        heaviest(JointBody().estimate(each, reading.visibility).modes)[:, :2]
        for each in (maps, reading.joints)
    )
    assert np.median(np.hypot(*(filled - ours).T)) < 0.01 * truth.boxes[0, 3]


def test_a_users_own_model_places_the_joints(tmp_path):
    bump = np.outer(bumps_along(64, np.array([16]), 2), bumps_along(48, np.array([24]), 2))
    (tmp_path / "own.onnx").write_bytes(constant_model((192, 256), np.tile(bump, (1, 17, 1, 1))))
    tracker = Tracker({"articulation.model.path": str(tmp_path / "own.onnx")})
    (person,) = tracker.update(Scene(demo_scene().walkers[:1]).render(0)[0], 0).people
    x, y, width, height = person.box
    np.testing.assert_allclose(
        person.joints[5:7, :2], [[x + width / 2, y + 0.19 * height]] * 2, atol=0.1 * height
    )


def test_a_model_of_another_kind_is_refused_by_name(tmp_path):
    (tmp_path / "classes.onnx").write_bytes(constant_model((224, 224), np.zeros((1, 1000))))
    with pytest.raises(PosewireError, match=r"classes.onnx must give heatmaps.*\(1, 1000\)"):
        Tracker({"articulation.model.path": str(tmp_path / "classes.onnx")})


@pytest.fixture
def makers(tmp_path, monkeypatch):
    """A server on loopback, whose first address has nothing. `body` is what the second sends."""

    class Handler(http.server.BaseHTTPRequestHandler):
        asked, body = [], b""

        def do_GET(self):
            self.asked.append(self.path)
            self.send_response(200 if self.path.startswith("/mirror/") else 404)
            self.send_header("Content-Length", str(len(self.body)))
            self.end_headers()
            self.wfile.write(self.body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "ADDRESSES", (f"{root}/gone/", f"{root}/mirror/"))
        monkeypatch.setattr(downloads, "user_cache_path", lambda name: tmp_path / name)
        yield Handler
        server.shutdown()


def test_a_named_model_is_fetched_once_and_only_when_asked_for(makers):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        model = constant_model((192, 256), np.ones((1, 17, 384)), np.ones((1, 17, 512)))
        archive.writestr("20230831/rtmpose_onnx/end2end.onnx", model)
    makers.body = packed.getvalue()
    Tracker()
    assert makers.asked == []
    for _ in range(2):
        Tracker({"articulation.model.path": "rtmpose-s"})
    assert [path.split("/")[1] for path in makers.asked] == ["gone", "mirror"]
    assert downloads.fetched("rtmpose-s").read_bytes() == model


def test_a_failed_fetch_says_why_and_leaves_nothing(makers, tmp_path):
    makers.body = b"<html>sign in</html>"
    with pytest.raises(PosewireError, match=r"cannot fetch rtmpose-m.*404.*not a zip"):
        downloads.fetched("rtmpose-m")
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == []
