"""A courtyard with people walking across it, seen by a pinhole camera."""

from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from posewire.demo import figure
from posewire.demo.motion import STRIDE_M, turned, walking, waving

_TEXELS_PER_M = 32


@dataclass(frozen=True)
class Walker:
    """Walks an ellipse on the ground (x right, y away, in metres); with no speed, stands and
    waves."""

    centre: tuple[float, float]
    radii: tuple[float, float]
    start: float
    speed_m_s: float
    outfit: figure.Outfit

    def place(self, time_s: float) -> tuple[np.ndarray, float]:
        """Position on the ground, and heading in radians."""
        angle = self.start + self.speed_m_s * time_s / max(sum(self.radii) / 2, 1e-6)
        along = np.sign(self.speed_m_s) * np.multiply(self.radii, [-np.sin(angle), np.cos(angle)])
        heading = np.arctan2(along[1], along[0]) if self.speed_m_s else -np.pi / 2
        return self.centre + np.multiply(self.radii, [np.cos(angle), np.sin(angle)]), heading

    def joints(self, time_s: float) -> np.ndarray:
        position, heading = self.place(time_s)
        if self.speed_m_s:
            pose = walking(self.start + abs(self.speed_m_s) * time_s / STRIDE_M)
        else:
            pose = waving(walking(0, vigour=0), 1.2 * time_s)
        return turned(pose, heading) + np.append(position, 0)


@dataclass(frozen=True)
class Truth:
    joints: np.ndarray  # (people, 17, 2) pixels
    boxes: np.ndarray  # (people, 4)
    ground_m: np.ndarray  # (people, 2): forward and left of the camera's foot


@dataclass(frozen=True)
class Scene:
    walkers: list[Walker] = field(default_factory=list)
    size: tuple[int, int] = (640, 480)
    camera_height_m: float = 1.9
    tilt_deg: float = 10.0  # downwards
    sway_m: float = 0.0  # the camera slides from side to side by this much,
    pan_deg: float = 0.0  # and turns by this much
    zoom: float = 1.25  # focal length over image height
    wall_m: int = 14  # how far away the courtyard ends
    seed: int = 0

    @property
    def intrinsics(self) -> np.ndarray:
        width, height = self.size
        focal = self.zoom * height
        return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])

    def _camera_pose(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        """The camera's position, and its level right, forward and up axes as rows."""
        position = np.array([self.sway_m * np.sin(0.7 * time_s), 0, self.camera_height_m])
        return position, turned(np.eye(3), np.radians(self.pan_deg) * np.sin(0.9 * time_s))

    def camera(self, time_s: float) -> np.ndarray:
        """The 3 x 4 matrix from world points to pixels."""
        position, axes = self._camera_pose(time_s)
        cos, sin = np.cos(np.radians(self.tilt_deg)), np.sin(np.radians(self.tilt_deg))
        rotation = np.array([[1, 0, 0], [0, -sin, -cos], [0, cos, -sin]]) @ axes
        return self.intrinsics @ np.column_stack([rotation, -rotation @ position])

    def projection(self, time_s: float) -> figure.Projection:
        camera, focal = self.camera(time_s), self.intrinsics[0, 0]

        def project(points: np.ndarray) -> np.ndarray:
            seen = points @ camera[:, :3].T + camera[:, 3]
            depth = seen[:, 2:].copy()
            seen[:, 2] = focal
            return seen / depth

        return project

    def empty(self, time_s: float = 0.0) -> np.ndarray:
        return _backdrop(self.camera(time_s).tobytes(), self.size, self.wall_m, self.seed).copy()

    def render(self, time_s: float) -> tuple[np.ndarray, Truth]:
        image, project = self.empty(time_s), self.projection(time_s)
        poses = [walker.joints(time_s) for walker in self.walkers]
        seen = np.array([project(pose) for pose in poses]).reshape(-1, 17, 3)
        boxes = np.zeros((len(poses), 4))
        for index in np.argsort(seen[:, :, 2].mean(1)):
            polygons = figure.outlines(poses[index], self.walkers[index].outfit, project)
            figure.paint(image, polygons)
            boxes[index] = figure.extent(polygons)
        position, axes = self._camera_pose(time_s)
        places = np.array([walker.place(time_s)[0] for walker in self.walkers]).reshape(-1, 2)
        right, forward = axes[:2, :2] @ (places - position[:2]).T
        return image, Truth(seen[:, :, :2], boxes, np.column_stack([forward, -right]))


@lru_cache(maxsize=4)
def _tiled(
    seed: int, size_m: tuple[int, int], tile_m: tuple[float, float], tint: tuple
) -> np.ndarray:
    rng, (width, height) = np.random.default_rng(seed), np.multiply(size_m, _TEXELS_PER_M)
    across, down = (round(side * _TEXELS_PER_M) for side in tile_m)
    colour = np.multiply(tint, rng.uniform(0.85, 1.1)) + rng.normal(0, 8 if seed else 0, 3)
    tiles = colour * rng.normal(1, 0.05, (height // down, width // across, 1))
    texture: np.ndarray = cv2.resize(tiles, (width, height), interpolation=cv2.INTER_NEAREST)
    texture[::down] *= 0.85
    texture[:, ::across] *= 0.85
    return cv2.GaussianBlur(texture.clip(0, 255).astype(np.uint8), (3, 3), 0)


@lru_cache(maxsize=1)
def _backdrop(camera_bytes: bytes, size: tuple[int, int], wall_m: int, seed: int) -> np.ndarray:
    camera, step = np.frombuffer(camera_bytes).reshape(3, 4), 1 / _TEXELS_PER_M
    wall = _tiled(seed, (48, 12), (1.5, 0.5), (150, 172, 196))
    floor = _tiled(seed, (48, wall_m - 1), (1.0, 1.0), (172, 168, 162))
    to_wall = np.array([[step, 0, -24], [0, 0, wall_m], [0, step, 0], [0, 0, 1]])
    to_floor = np.array([[step, 0, -24], [0, -step, wall_m], [0, 0, 0], [0, 0, 1]])
    image = cv2.warpPerspective(wall, camera @ to_wall, size, borderMode=cv2.BORDER_REPLICATE)
    cv2.warpPerspective(floor, camera @ to_floor, size, image, borderMode=cv2.BORDER_TRANSPARENT)
    return image


def demo_scene(size: tuple[int, int] = (640, 480)) -> Scene:
    """Three people who cross each other's paths, and one who waves."""
    skin, dark_skin, hair = (150, 180, 228), (80, 110, 155), (25, 35, 55)
    outfit = figure.Outfit
    walkers = [
        Walker((0, 5.2), (1.8, 0.9), 3.6, 1.1, outfit((60, 70, 210), (90, 60, 45), skin, hair)),
        Walker(
            (0.2, 7.0), (2.4, 1.0), 0.2, -1.3, outfit((190, 130, 40), (50, 50, 55), dark_skin, hair)
        ),
        Walker(
            (-0.6, 9.6),
            (2.6, 1.1),
            1.7,
            1.2,
            outfit((70, 160, 60), (60, 85, 120), skin, hair, True),
        ),
        Walker((-3.3, 7.8), (0, 0), 0, 0, outfit((50, 200, 240), (110, 70, 60), dark_skin, hair)),
    ]
    return Scene(walkers, size)


def crowd_scene(people: int, size: tuple[int, int] = (1280, 720), seed: int = 1) -> Scene:
    """Up to 32 people walking small circles in a grid, seen from above."""
    rng = np.random.default_rng(seed)
    places = [(1.7 * (i % 8 - 3.75 + i // 8 % 2 / 2), 13.5 + 4.4 * (i // 8)) for i in range(people)]
    walkers = [
        Walker(
            place, (0.4, 0.3), rng.uniform(0, 6), rng.choice([-0.5, 0.5]), figure.Outfit.random(rng)
        )
        for place in places
    ]
    return Scene(walkers, size, camera_height_m=9, tilt_deg=23.5, zoom=2.0, wall_m=32, seed=seed)
