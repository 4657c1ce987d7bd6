"""The bodies in 3D, and the map."""

import numpy as np
import pytest
from playwright.sync_api import expect

from posewire.core.poses import Ground, World
from posewire.demo.motion import walking
from tests.viewer.looking import painted, pixels, shown, until
from tests.viewer.scripted import person


def test_a_body_turns_by_dragging_and_by_keys(start, visit):
    run = start()
    page = visit(run.port)
    shown(page, run.show())
    expect(page.locator("#metric")).to_be_hidden()
    pose = walking(0)
    shown(page, run.show([person(joints_3d=pose - pose[11:13].mean(0))]))
    expect(page.locator("#map-view")).to_be_hidden()

    def width():
        return np.ptp(painted(pixels(page, "bodies"), 1, 0.60)[:, 0])

    side_on, box = width(), page.locator("#bodies").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 110, box["y"] + 50)
    page.mouse.up()
    until(page, lambda: width() < 0.7 * side_on)  # a stride is long, and a body narrow
    for _ in range(5):
        page.locator("#bodies").press("ArrowLeft")
    until(page, lambda: abs(width() - side_on) <= 1)


@pytest.mark.parametrize("frame", ["camera", "world"])
def test_the_map_places_people_with_their_ellipses_and_velocities(start, visit, frame):
    # On the screen, the first is up and to the left of the second, and walks upwards. The
    # second stands still, and is unsure along the diagonal that rises to the right.
    def placed(right, up, rising, spread):
        axes = np.eye(2) if frame == "world" else np.array([[0, 1], [-1, 0]])
        covariance = np.eye(4)
        covariance[:2, :2] = axes @ spread @ axes.T
        state = axes @ [right, up], axes @ [0.0, rising], covariance
        return (
            {"world": World(*state, "<i>map")} if frame == "world" else {"ground": Ground(*state)}
        )

    run = start()
    page = visit(run.port)
    first = person(1, **placed(-2, 4, 1, 1e-6 * np.eye(2)))
    second = person(2, **placed(1, 2, 0, np.array([[0.13, 0.12], [0.12, 0.13]])))
    shown(page, run.show([first, second]))
    expect(page.locator("#map-note")).to_contain_text("1 m squares")
    assert ("<i>map" in page.locator("#map-note").inner_text()) == (frame == "world")

    image = pixels(page, "map")
    arrow, spot = painted(image, 1, 0.62), painted(image, 2, 0.62)
    start_px = np.array([np.median(arrow[:, 0]), arrow[:, 1].max() - 2])
    apart = np.median(spot, 0) - start_px
    metre = apart[0] / 3
    assert metre > 15
    assert apart[1] == pytest.approx(2 * metre, abs=4)
    assert start_px[1] - arrow[:, 1].min() == pytest.approx(metre, abs=4)
    ellipse = painted(image, 2, 0.62, 0.2) - np.median(spot, 0)
    along, across = ellipse @ [0.5**0.5, -(0.5**0.5)], ellipse @ [0.5**0.5, 0.5**0.5]
    assert along.max() == pytest.approx(2.448 * 0.5 * metre, abs=4)
    assert across.max() == pytest.approx(2.448 * 0.1 * metre, abs=3)
