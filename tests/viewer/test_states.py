"""The page says what the run is doing."""

import msgspec
from playwright.sync_api import expect

from tests.viewer.looking import pixels, shown, until
from tests.viewer.scripted import person


def test_frames_that_stop_are_not_shown_as_live_until_they_return(start, visit):
    run = start()
    page = visit(run.port)
    expect(page.locator("#state")).to_have_text("Waiting")
    shown(page, run.show())
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#people")).to_have_text("1 person")
    expect(page.locator("#nodes tr").first.locator("td")).to_have_text(
        ["capture", "2.5", "10", "0"]
    )

    run.show(period_s=0.1)
    expect(page.locator("#state")).to_have_text("No frames")
    expect(page.locator("#notice")).to_contain_text("Frames stopped")
    expect(page.locator("#people")).to_be_hidden()
    expect(page.locator("#latency-value")).to_be_hidden()
    expect(page.locator("#nodes")).not_to_contain_text("10")
    expect(page.locator("#video")).to_have_css("filter", "grayscale(1)")

    run.show([person(1), person(2)])
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.get_by_text("2 people")).to_be_visible()
    expect(page.locator("#notice")).to_be_hidden()


def test_a_finished_file_keeps_its_last_frame_for_a_late_page(start, visit):
    run = start(budget_ms=0, live=False)
    frame = run.show()
    run.audience.finish()
    page = visit(run.port)
    shown(page, frame)
    expect(page.locator("#state")).to_have_text("Finished")
    expect(page.get_by_text("1 person")).to_be_visible()
    expect(page.locator("#video")).to_have_css("filter", "none")
    expect(page.locator("#budget")).to_be_hidden()
    expect(page.locator("#budget-note")).to_contain_text("add --live")
    expect(page.locator("#budget-key")).to_be_hidden()


def test_nothing_of_one_run_carries_over_to_the_next(start, visit):
    run = start()
    page = visit(run.port)
    shown(page, run.show(feedback={"hopeless": True}))
    assert page.locator("#latency .line").get_attribute("d")
    run.close()
    expect(page.locator("#state")).to_have_text("Stopped")

    start(run.port, camera="next")
    expect(page).to_have_title("next · posewire")
    assert page.locator(".plot path[d]").count() == 0
    assert not pixels(page, "video").any()
    expect(page.locator("#hopeless")).to_be_hidden()


def test_a_run_that_hangs_or_dies_is_told_from_one_that_stops(start, context):
    run, page, streams = start(), context.new_page(), []
    page.clock.install()
    page.route_web_socket("**/stream", streams.append)
    page.goto(f"http://127.0.0.1:{run.port}/")
    stream = until(page, lambda: streams)[0]
    stream.send(msgspec.json.encode(run.audience.hello).decode())
    expect(page).to_have_title("cam0 · posewire")
    page.clock.fast_forward(10_000)
    expect(page.locator("#state")).to_have_text("No answer")
    stream.close(code=1011)
    expect(page.locator("#state")).to_have_text("Disconnected")


def test_cameras_are_named_as_text_and_linked(start, visit):
    yard = start(camera="yard")
    door = start(camera="<b>door", viewers={"<b>door": 1, "yard": yard.port})
    page = visit(door.port)
    expect(page).to_have_title("<b>door · posewire")
    expect(page.locator("#camera")).to_have_text("<b>door")
    expect(page.locator("nav [aria-current]")).to_have_text("<b>door")
    page.get_by_role("link", name="yard").click()
    expect(page).to_have_title("yard · posewire")
    expect(page.locator("nav")).to_be_hidden()
