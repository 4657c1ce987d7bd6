"""A page as the camera."""

import pytest
from playwright.sync_api import expect

from posewire.sources.files import decode_image
from posewire.viewer.messages import Webcam
from tests.viewer.looking import until

SMALL = Webcam(160, 120, 5)
# Keeps every track that the page opens; and with `fault` set, fails as a browser does.
SPY = """
window.tracks = [];
const devices = navigator.mediaDevices ?? {}, open = devices.getUserMedia?.bind(devices);
devices.getUserMedia = async (wanted) => {
  if (window.fault) throw new DOMException("", window.fault);
  const stream = await open(wanted);
  tracks.push(...stream.getTracks());
  return stream;
};
"""
BOTH_WAYS = pytest.mark.parametrize(
    "lacking", ["", "delete window.MediaStreamTrackProcessor;"], ids=["delivered", "sampled"]
)


@pytest.fixture(autouse=True)
def camera_allowed(context):
    context.grant_permissions(["camera"])
    context.add_init_script(SPY)


def is_on(page):
    return page.evaluate("tracks.some((track) => track.readyState === 'live')")


def says(page, text):
    expect(page.locator("#webcam-text")).to_contain_text(text)


def flowing(page, run):
    count = len(run.pictures)
    until(page, lambda: len(run.pictures) >= count + 3)


@BOTH_WAYS
def test_pictures_have_the_size_and_rate_asked_for_and_need_none_of_the_pages_timers(
    start, context, visit, lacking
):
    # What a hidden tab slows to once a second, this stops altogether.
    context.add_init_script(
        lacking
        + """
        window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0;
        HTMLVideoElement.prototype.requestVideoFrameCallback = () => 0;
        HTMLCanvasElement.prototype.toBlob = () => {};
        OffscreenCanvas.prototype.convertToBlob = () => new Promise(() => {});
        Object.defineProperty(document, "hidden", { value: true });
        """
    )
    run = start(webcam=SMALL)
    page = visit(run.port)
    flowing(page, run)
    assert decode_image(run.pictures[-1]).shape == (120, 160, 3)
    assert page.evaluate("tracks[0].getSettings().frameRate") == 5


def test_the_camera_is_on_only_while_a_run_wants_it_and_the_user_lets_it(start, visit):
    run = start(webcam=SMALL)
    page = visit(run.port)
    flowing(page, run)
    page.get_by_role("button", name="Stop the camera").click()
    until(page, lambda: run.audience.camera is None)
    says(page, "No page is the camera")
    assert not is_on(page)
    page.get_by_role("button", name="Use this camera").click()
    flowing(page, run)

    run.close()
    expect(page.locator("#state")).to_have_text("Stopped")
    assert not is_on(page)
    opened, file = page.evaluate("tracks.length"), start(run.port)
    file.show()
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#webcam")).to_be_hidden()
    assert page.evaluate("tracks.length") == opened

    file.close()
    again = start(run.port, webcam=SMALL)
    flowing(page, again)
    again.audience.finish()
    until(page, lambda: not is_on(page))


def test_one_page_is_the_camera_and_another_may_take_over(start, visit):
    run = start(webcam=SMALL)
    first = visit(run.port)
    flowing(first, run)
    second = visit(run.port)
    says(second, "Another page is the camera")
    assert second.evaluate("tracks.length") == 0

    second.get_by_role("button", name="Take over").click()
    says(first, "Another page is the camera")
    says(second, "This page is the camera")
    assert not is_on(first)
    flowing(second, run)

    second.close()
    says(first, "No page is the camera")
    assert not is_on(first)


def test_a_refused_camera_gets_advice_and_starts_once_it_is_allowed(start, context, visit):
    context.clear_permissions()
    context.grant_permissions([])
    run = start(webcam=SMALL)
    page = visit(run.port)
    says(page, "refused. Allow it")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    assert run.audience.camera is None
    context.grant_permissions(["camera"])
    flowing(page, run)
    says(page, "This page is the camera")


@BOTH_WAYS
def test_a_lost_camera_sends_no_black_pictures_and_returns_by_itself(
    start, context, visit, lacking
):
    context.add_init_script(lacking)
    run = start(webcam=SMALL)
    page = visit(run.port)
    flowing(page, run)
    page.evaluate("fault = 'NotFoundError'; tracks.at(-1).stop()")
    until(page, lambda: run.audience.camera is None)
    says(page, "No camera was found")
    page.evaluate("fault = 'NotReadableError'")
    page.get_by_role("button", name="Try again").click()
    says(page, "Close any other program")
    page.evaluate("fault = null")
    flowing(page, run)
    assert min(decode_image(jpeg).mean() for jpeg in run.pictures) > 100
