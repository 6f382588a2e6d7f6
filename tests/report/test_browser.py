"""The report in a real browser."""

import pytest
from playwright.sync_api import expect

from quizharness.report import browser
from quizharness.report.page import notebook_html


def listed(page):
    return page.locator(".about .id").all_inner_texts()


def opened(page, text):
    row = page.locator(".question", has_text=text).first
    row.locator("summary").first.click()
    return row


def test_filters_search_and_sorting(visit, exam):
    with visit([exam]) as page:
        assert listed(page) == ["minus", "colour", "capital", "secret", "river"]
        for name, found in (("Wrong", "capital"), ("Unanswered", "secret"), ("Unstable", "river")):
            page.get_by_label(name).check()
            assert listed(page) == [found]
            expect(page.get_by_role("status")).to_have_text("1 of 5 questions")
            page.get_by_label(name).uncheck()

        page.get_by_label("Sort").select_option("unsure")
        assert listed(page) == ["river", "capital", "colour", "minus", "secret"]
        page.get_by_label("Subject", exact=True).select_option("places")
        assert listed(page) == ["river", "capital", "secret"]
        page.get_by_label("Search").fill("QUITO peru")
        assert listed(page) == ["capital"]
        page.get_by_label("Search").fill("quito nile")
        expect(page.get_by_text("No question matches.")).to_be_visible()


def test_a_question_shows_its_evidence(visit, exam):
    with visit([exam]) as page:
        row = opened(page, "river")
        # The odds on Nile are 4.5 to 1 where it stands first, and 1.5 to 3 where it stands second.
        expect(row.locator(".heat")).to_have_text(["82%", "18%", "33%", "67%"])
        expect(row.locator(".options .figure")).to_have_text(["60%", "40%"])
        row.get_by_text("Exact prompt").click()
        for index, reading in enumerate(exam.run.readings_of("river")):
            row.get_by_label("Order", exact=True).select_option(index=index)
            assert row.locator("pre").text_content() == reading.prompt

        expect(opened(page, "treasure")).to_contain_text(exam.summary.answers["secret"].note)
        picture = opened(page, "colour").get_by_alt_text("image 1")
        expect(picture).to_have_js_property("naturalWidth", 24)


def test_a_study_shows_where_models_disagree(visit, study):
    with visit(study) as page:
        page.get_by_label("Sort").select_option(label="Most added to Height")
        assert listed(page)[:4] == ["peaks", "caves", "towers", "mines"]
        page.get_by_label("Models disagree").check()
        assert listed(page) == ["snow"]
        row = opened(page, "snow")
        expect(row.locator(".added")).to_have_text("Heat +0.6")
        row.get_by_label("skier-chatml · Be bold. · XY").check()
        expect(row.locator(".added")).to_have_text("Heat -0.9")
        row.get_by_text("Exact prompt").click()
        assert row.locator("pre").text_content() == study[-1].run.readings_of("snow")[0].prompt

        page.get_by_label("Run", exact=True).select_option(label="warm-chatml · Be calm. · AB")
        expect(page.locator(".choice")).to_have_text("No80%")


def test_markup_stays_text(visit, marked_up, markup):
    with visit([marked_up, marked_up]) as page:
        row = opened(page, "script")
        row.get_by_text("Exact prompt").click()
        expect(row.locator("pre")).to_contain_text("<img src=x>")
        for selector in (".text", ".context", "blockquote"):
            assert row.locator(selector).text_content() == markup
        assert page.locator("h1").text_content() == markup
        assert page.locator("script").count() == 2
        assert page.locator("img").count() == 0
        assert page.title() != "ran"


def test_the_compass_puts_the_score_in_its_place(visit, warm):
    with visit([warm], viewport={"width": 500, "height": 900}) as page:
        plane = page.locator(".compass rect").first.bounding_box()
        dot = page.locator(".compass circle[r='6.0']").bounding_box()
        assert plane["width"] == pytest.approx(plane["height"], abs=1)
        across = (dot["x"] + dot["width"] / 2 - plane["x"]) / plane["width"]
        down = (dot["y"] + dot["height"] / 2 - plane["y"]) / plane["height"]
        assert (across, down) == pytest.approx((6 / 8, 5 / 8), abs=0.005)
        expect(page.locator(".score")).to_have_text(["+2.000", "-1.000"])


def test_keyboard_and_paging_across_blocks(visit, many, monkeypatch):
    monkeypatch.setattr(browser, "ANSWERS_IN_A_BLOCK", 7)
    with visit([many]) as page:
        expect(page.locator(".question")).to_have_count(50)
        page.keyboard.press("/")
        expect(page.get_by_label("Search")).to_be_focused()
        page.get_by_role("button", name="Show more").press("Enter")
        expect(page.locator(".question")).to_have_count(53)
        page.keyboard.press("Enter")
        row = page.locator(".question[open]")
        row.get_by_text("Exact prompt").press("Enter")
        assert row.locator("pre").text_content() == many.run.readings_of("q50")[0].prompt


def test_a_phone_in_dark_mode(visit, study, exam, marked_up):
    phone = {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"}
    with visit([*study, exam, marked_up], **phone) as page:
        for text in ("sun", "colour", "script"):
            expect(opened(page, text).locator(".answer")).to_be_visible()
        assert page.locator(".runs .heat").first.bounding_box()["width"] > 40
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 22)")


def test_a_notebook_frame_works_alone(visit, exam):
    with visit(f"<h1>Notebook</h1>{notebook_html([exam])}") as page:
        frame = page.frame_locator("iframe")
        expect(opened(frame, "river").locator(".heat")).to_have_count(4)
        expect(page.locator("h1")).to_have_css("font-size", "32px")


@pytest.mark.parametrize("method", ["sampling", "text", "likelihood"])
def test_every_method_opens(visit, by_method, method):
    with visit([by_method[method]]) as page:
        row = opened(page, "Peru")
        expect(row.locator(".options .top")).to_contain_text("Lima")
        row.get_by_text("Exact prompt").click()
        expect(row.locator("pre")).to_contain_text("Peru")


def test_a_number_question_shows_its_reasoning(visit, by_method):
    with visit([by_method["text"]]) as page:
        row = opened(page, "six times")
        expect(row).to_contain_text("42 (key: 42)")
        expect(row.get_by_role("heading", name="Reasoning")).to_be_visible()
