"""The layers over the picture, and their legend."""

import numpy as np
from playwright.sync_api import expect

from posewire.core.messages import IDENTITY, Proposals
from tests.viewer.looking import painted, pixels, shown, until
from tests.viewer.scripted import GREY, SIZE, person


def toggle(page, layer):
    page.locator("#layers").get_by_text(layer).click()


def thirds(page):
    """The colour low in each third of the picture, where the scripted person is not."""
    image = pixels(page, "video")
    rows, columns = np.nonzero(image[..., 3])
    y = int(np.interp(0.9, [0, 1], [rows.min(), rows.max()]))
    xs = np.interp([1 / 6, 1 / 2, 5 / 6], [0, 1], [columns.min(), columns.max()]).astype(int)
    return image[y, xs, :3]


def test_a_pages_layers_are_its_own_outlast_a_reload_and_tell_unknown_from_background(start, visit):
    run = start()
    probability = np.tile(np.repeat(np.uint8([0, 127, 255]), 10), (20, 1))
    nothing = np.zeros((0, 4))
    frame = run.show(
        proposals=Proposals(
            frame=1,
            motion=IDENTITY,
            probability=probability,
            boxes=nothing,
            scores=nothing,
            looks=nothing,
        )
    )
    page, other = visit(run.port), visit(run.port)
    expect(page.get_by_text("Unknown:")).to_be_hidden()
    toggle(page, "Foreground")
    toggle(page, "Trails")
    for _ in ("on a frame that has already come", "and after a reload"):
        shown(page, frame)
        until(page, lambda: np.ptp(thirds(page)[1]) > 30)
        background, unknown, foreground = thirds(page)
        assert np.ptp(background) <= 2
        assert unknown[2] > unknown[0] > unknown[1]  # violet
        assert foreground[2] > foreground[1] > foreground[0]  # sky blue
        expect(page.get_by_text("Unknown:")).to_be_visible()
        expect(page.get_by_label("Trails")).not_to_be_checked()
        page.reload()

    shown(
        other,
        run.show(
            proposals=Proposals(
                frame=2,
                motion=IDENTITY,
                probability=probability,
                boxes=nothing,
                scores=nothing,
                looks=nothing,
            )
        ),
    )
    assert np.abs(thirds(other) - GREY).max() <= 2


def test_every_layer_has_a_legend_and_every_panel_has_help(start, visit):
    page = visit(start().port)
    for box in page.locator("#layers input").all():
        legend = page.locator(f"#legend [data-layer={box.get_attribute('name')}]").first
        was_on = box.is_checked()
        expect(legend).to_be_visible(visible=was_on)
        box.press("Space")
        expect(legend).to_be_visible(visible=not was_on)
    panels = page.locator("aside section").all()
    assert len(panels) == 6
    for panel in panels:
        panel.locator("summary").click()
        assert len(panel.locator("details").inner_text().split()) > 12


def test_a_mirrored_camera_is_drawn_mirrored(start, visit):
    run = start(mirrored=True)
    page = visit(run.port)
    shown(page, run.show())
    assert person().box[0] < SIZE[0] / 4
    image = pixels(page, "video")
    assert np.median(painted(image, 1, 0.70)[:, 0]) > 0.75 * image.shape[1]
