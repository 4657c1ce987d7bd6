"""The slider and the plots."""

import re

from playwright.sync_api import expect

from posewire.core.poses import QualityInForce
from tests.viewer.looking import shown, until


def heights(page, plot, part="line"):
    """Of a plot's points, as shares of the plot's height."""
    path = page.locator(f"#{plot} .{part}").get_attribute("d")
    return [round(1 - float(y) / 100, 2) for y in re.findall(r",([\d.]+)", path)]


def test_the_slider_reaches_the_runs_own_budget_and_follows_other_pages_and_runs(start, visit):
    run = start(budget_ms=100)
    first, second = visit(run.port), visit(run.port)
    expect(first.locator("#budget")).to_have_value("100")
    first.locator("#budget").fill("6")
    expect(second.locator("#budget")).to_have_value("6")
    expect(second.locator("#budget-value")).to_have_text("6 ms")
    assert run.dial.budget_ms == 6

    second.locator("#budget").fill("150")
    expect(first.locator("#budget")).to_have_value("150")
    expect(first.locator("#budget")).to_be_focused()
    second.get_by_role("button", name="Reset").click()
    until(first, lambda: run.dial.budget_ms == 100)

    run.close()
    expect(first.locator("#budget")).to_be_disabled()
    start(run.port, budget_ms=20)
    expect(first.locator("#budget")).to_have_value("20")


def test_the_worst_quality_looks_low_however_long_it_lasts(start, visit):
    run = start()
    page = visit(run.port)
    shown(page, run.show())
    assert [heights(page, plot)[-1] for plot in ("quality", "particles", "labels")] == [1, 1, 1]
    expect(page.locator("#effort")).to_have_text("balanced")
    expect(page.locator("#hopeless")).to_be_hidden()

    run.dial.choose(6)
    for _ in range(20):
        frame = run.show(
            quality=QualityInForce(4, 768, "fast"), feedback={"rung": 7, "hopeless": True}
        )
    for _ in ("as it was watched", "and for a page that never saw the best"):
        shown(page, frame)
        assert heights(page, "quality")[-1] == heights(page, "particles")[-1] == 0.12
        assert heights(page, "labels")[-1] == 0.06
        assert heights(page, "latency", "limit")[-1] == 0.12
        expect(page.locator(".plot .top")).to_have_text(["50 ms", "full", "32", "12,288"])
        expect(page.locator("#quality-value")).to_have_text("lowest")
        expect(page.locator("#effort")).to_have_text("fast")
        expect(page.get_by_text("cannot be met")).to_be_visible()
        page.reload()

    shown(page, run.show(feedback={"rung": 2}))
    expect(page.locator("#quality-value")).to_have_text("rung 6 of 8")
    expect(page.get_by_text("cannot be met")).to_be_hidden()
