import pytest
from playwright.sync_api import expect

from agentlab_pipeline.pipeline.refresh import refresh_warehouse
from tests.support.browser import assert_accessible, published
from tests.support.searches import Launched, search_grid


@pytest.mark.thorough
def test_a_searched_grid_opens_on_its_answer_and_no_task_page_breaks(page, tmp_path):
    search = Launched(search_grid(tasks=5, more="goal: {cheapest_within: 0.1}"), 25)
    search.go()
    refresh_warehouse(search.lab)
    with published(tmp_path) as address:
        page.goto(address)
        expect(page.locator(".headline")).to_contain_text("The pick is hint=d")
        assert page.locator(".chart .edge").count() > 2
        assert_accessible(page)
        page.locator(".decisions a").first.click()
        expect(page.locator("h1")).to_be_visible()
        tasks = [
            f"tasks/t{number:02}/{name}"
            for number in range(5)
            for name in ("summary", "insights", "efficiency", "explorer")
        ]
        for path in ("leaderboard", "across-tasks", *tasks):
            page.goto(f"{address}grids/g/{path}.html", wait_until="networkidle")
            expect(page.locator(".banner.caution").first).to_contain_text("Searched")
        assert_accessible(page)
