"""The page fits phones, either way up, and desktops."""

import numpy as np
from playwright.sync_api import expect

from posewire.core.poses import Ground
from posewire.demo.motion import walking
from tests.viewer.looking import painted, pixels, shown
from tests.viewer.scripted import person

SCREENS = [(320, 568), (390, 844), (740, 360), (1024, 600), (1440, 900)]


def test_the_picture_the_ids_and_the_state_fit_every_screen(start, visit):
    name = "the-camera-" + "w" * 53
    run = start(camera=name, viewers={name: 1, "yard": 2})
    ground = Ground(np.array([4.0, 1.0]), np.zeros(2), np.eye(4))
    people = [person(ground=ground, joints_3d=walking(0))]
    page = visit(run.port)
    for size in [(320, 240), (180, 320)]:
        shown(page, run.show(people, size=size))
        for width, height in SCREENS:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            expect(page.locator("#state")).to_be_in_viewport(ratio=0.99)
            assert 170 < page.locator("#video").bounding_box()["height"] <= height - 50
            rows = painted(pixels(page, "video"), 1, 0.70)[:, 1]
            assert len(np.unique(rows)) >= 18
