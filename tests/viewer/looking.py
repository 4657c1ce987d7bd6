"""Reads what a page has been sent, and what it has drawn."""

import base64
import colorsys
import json

import cv2
import numpy as np
from playwright.sync_api import expect

from tools.processes import eventually


def decoded(data):
    """A message of the stream. A frame's is its header."""
    if isinstance(data, str):
        return json.loads(data)
    return json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")]) | {"type": "frame"}


def shown(page, frame):
    expect(page.locator("#frame")).to_have_text(f"frame {frame}")


def until(page, condition):
    """Asks the page something at each try, so that its events go on arriving."""
    return eventually(lambda: page.evaluate("true") and condition(), 60)


def pixels(page, canvas):
    """Red, green, blue and alpha, once the canvas has been drawn at the size that it now has."""
    read = "it => it.width === it.clientWidth && it.height === it.clientHeight && it.toDataURL()"
    url = until(page, lambda: page.locator(f"#{canvas}").evaluate(read))
    png = np.frombuffer(base64.b64decode(url.partition(",")[2]), np.uint8)
    return cv2.imdecode(png, cv2.IMREAD_UNCHANGED)[..., [2, 1, 0, 3]].astype(int)


def painted(image, id, light, alpha=1.0):
    """The x and y of every pixel in a person's colour."""
    rgb = colorsys.hls_to_rgb((0.3 + id * 0.618034) % 1, light, 0.95)
    near = np.abs(image - 255 * np.array([*rgb, alpha])).max(2) <= 6
    return np.argwhere(near)[:, ::-1]
