"""Makes clean photographs look like what live cameras deliver."""

import cv2
import numpy as np

_NOISE = np.random.default_rng(0).normal(0, 24, 2**20).clip(-127, 127).astype(np.int8)
_GREY = np.tile([0.114, 0.587, 0.299], (3, 1))
_LEVELS = np.arange(256) / 255


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def quarter_turn(quarters: int) -> np.ndarray:
    return np.linalg.matrix_power(np.array([[0.0, -1], [1, 0]]), quarters % 4)


def turned_corners(corners: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Boxes' corners after a turn or a mirroring that keeps them square to the axes."""
    return np.sort(corners.reshape(-1, 2, 2) @ turn.T, axis=1).reshape(corners.shape)


def against_the_light(
    image: np.ndarray, opacity: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Darkens whoever `opacity` covers, and burns out what is behind them."""
    dark = cv2.convertScaleAbs(image, None, rng.uniform(0.08, 0.45), rng.uniform(0, 30))
    bright = cv2.convertScaleAbs(image, None, rng.uniform(1, 2), rng.uniform(0, 90))
    return cv2.blendLinear(dark, bright, opacity, 1 - opacity)


def recoloured(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    saturation = 0.0 if rng.random() < 0.13 else rng.uniform(0.5, 1.3)
    mix = (_GREY + saturation * (np.eye(3) - _GREY)) * rng.normal(1, 0.06, (3, 1))
    if rng.random() < 0.1:
        mix = mix[rng.permutation(3)]
    gain = rng.uniform(0.25, 0.6) if rng.random() < 0.12 else rng.uniform(0.7, 1.3)
    gamma = log_uniform(rng, 0.5, 2.6) if rng.random() < 0.25 else log_uniform(rng, 0.7, 1.4)
    curve = 255 * gain * _LEVELS**gamma + rng.uniform(-15, 25)
    curve = curve.clip(0, 255).astype(np.uint8)
    if curve[round(cv2.mean(image)[1])] < 14:  # dark on dark leaves nothing to learn from
        return image
    image = cv2.LUT(cv2.transform(image, mix), curve)
    return _unevenly_lit(image, rng) if rng.random() < 0.2 else image


def _unevenly_lit(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pools of light and shade, as from one lamp or a window."""
    light = rng.integers(40, 256, (*rng.integers(2, 7, 2), 1), np.uint8).repeat(3, 2)
    return cv2.multiply(image, cv2.resize(light, image.shape[1::-1]), scale=1 / 190)


def degraded(image: np.ndarray, rng: np.random.Generator, coarsest: float) -> np.ndarray:
    """Motion blur, low resolution (down to `coarsest` of the image's own), noise and JPEG."""
    size = image.shape[1::-1]
    if rng.random() < 0.15:
        streak, (dx, dy) = np.zeros((7, 7), np.float32), rng.integers(-3, 4, 2).tolist()
        cv2.line(streak, (3 - dx, 3 - dy), (3 + dx, 3 + dy), (1,))
        image = cv2.filter2D(image, -1, streak / streak.sum())
    if rng.random() < 0.5:
        zoom = rng.uniform(coarsest, 1)
        image = cv2.resize(cv2.GaussianBlur(image, (3, 3), 0.35 / zoom), None, fx=zoom, fy=zoom)
    if rng.random() < 0.25:
        start = rng.integers(len(_NOISE) - image.size)
        noise = _NOISE[start : start + image.size].reshape(image.shape)
        image = cv2.addWeighted(image, 1, noise, rng.uniform(0.05, 0.35), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.35:
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 85))])[1]
        image = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    return cv2.resize(image, size)


def paste(
    canvas: np.ndarray, image: np.ndarray, mask: np.ndarray, to_canvas: np.ndarray
) -> np.ndarray:
    """Blend the masked image on to the canvas; returns its opacity there, from 0 to 1."""
    size = canvas.shape[1::-1]
    opacity = cv2.warpAffine(mask, to_canvas, size).astype(np.float32) / 255
    canvas[:] = cv2.blendLinear(
        cv2.warpAffine(image, to_canvas, size), canvas, opacity, 1 - opacity
    )
    return opacity


def random_view(image: np.ndarray, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    height, width = image.shape[:2]
    step = min(width / size[0], height / size[1]) * rng.uniform(0.25, 1)
    left, top = rng.random(2) * (np.array([width, height]) - step * np.array(size))
    to_image = np.array([[step, 0, left], [0, step, top]])
    return cv2.warpAffine(image, to_image, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
