"""The page's journeys, in Chromium."""

import re
import subprocess
from pathlib import Path

import pytest
import tifffile
from playwright.sync_api import expect, sync_playwright

from servers import Service
from shots import exemplar, photometric, pixels, query

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(tool):
    path = tool("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module")
def service(browser, serve):
    with serve() as started:
        yield started


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(viewport={"width": 1200, "height": 1000}), []
    page.refusals = 0  # Chromium logs every 4xx answer as an error
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    page.close()
    assert [bool(re.search("status of 4", text)) for text in errors] == [True] * page.refusals, errors


def file(data, name="query.png"):
    return {
        "name": getattr(data, "name", name),
        "mimeType": "application/octet-stream",
        "buffer": getattr(data, "content", data),
    }


def drag(page, target, start, end):
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.move(box["x"] + start[0] * box["width"], box["y"] + start[1] * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + end[0] * box["width"], box["y"] + end[1] * box["height"], steps=3)
    page.mouse.up()


def loaded(image):
    expect(image).not_to_have_js_property("naturalWidth", 0)


def search(page, data, name="query.png"):
    page.get_by_label(re.compile("Choose a picture|Another picture")).set_input_files(file(data, name))


def test_search_crop_explain_and_go_back(page, service):
    page.goto(service.url)
    search(page, query("cells"))
    expect(page.get_by_role("heading", level=1)).to_have_text("This is cells")
    expect(page.get_by_text("Lit from the top left or the bottom right")).to_be_visible()
    expect(page.locator(".sun")).to_have_count(2)
    with page.expect_response("**/v1/search") as cropped:
        drag(page, page.locator(".stage"), (0.25, 0.25), (1, 1))
    assert cropped.value.json()["region"][0] in (47, 48, 49)
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.get_by_text("Why this match?").click()
    loaded(page.locator("figure img").nth(3))
    page.get_by_label("Only with these tags").fill("none")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing has those tags")
    page.get_by_label("Only with these tags").fill("")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="cells").click()
    expect(page).to_have_url(re.compile(r"#/samples/\d+$"))
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("This is cells")


@pytest.mark.parametrize("event", ["paste", "drop"])
def test_a_picture_can_be_pasted_or_dropped(page, service, event):
    page.goto(service.url)
    page.locator(".drop").evaluate(
        """(zone, [event, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "a.png"));
            const Kind = event === "paste" ? ClipboardEvent : DragEvent;
            zone.dispatchEvent(new Kind(event, { bubbles: true, clipboardData: data, dataTransfer: data }));
        }""",
        [event, list(query("weave"))],
    )
    expect(page.get_by_role("heading", level=1)).to_have_text("This is weave")


def test_files_that_the_browser_cannot_show(page, service, tmp_path):
    page.refusals = 1
    page.goto(service.url)
    search(page, b"hello", "notes.txt")
    expect(page.get_by_role("alert")).to_contain_text("notes.txt: The file is not a picture")
    tifffile.imwrite(tmp_path / "a.tif", pixels("grains", 100), photometric="rgb")
    search(page, (tmp_path / "a.tif").read_bytes(), "a.tif")
    expect(page.get_by_role("heading", level=1)).to_have_text("This is grains")
    loaded(page.get_by_alt_text("Your query"))


def test_from_an_empty_catalogue_add_group_edit_and_delete(page, browser, tmp_path):
    page.refusals, hostile = 1, "<img src=x onerror=alert(1)>"
    (pile := tmp_path / "pile").mkdir()
    for name, data in {
        "a.png": query("cells"),
        "b.png": query("cells", 105),
        "c.png": query("weave"),
        "bad.png": b"?",
        ".DS_Store": b"?",
    }.items():
        (pile / name).write_bytes(data)
    with Service("--data", tmp_path / "data") as service:
        page.goto(service.url)
        page.get_by_role("link", name="Add a photograph of each material").click()
        page.get_by_label("Choose a folder").set_input_files(pile)
        expect(page.get_by_role("status")).to_have_text("4 of 4 done: 3 added, 0 already there, 1 failed")

        page.get_by_role("link", name="Groups").click()
        page.get_by_role("button", name="Find groups").click()
        page.get_by_label("Name of the merged material").fill(hostile)
        page.get_by_role("button", name="Merge the ticked").click()
        page.get_by_role("link", name=hostile).click()
        expect(page.locator("a.tile b")).to_have_text([hostile] * 2)

        page.locator("a.tile").first.click()
        for field, text, done in (
            ("Name of the material", "foam", "Renamed."),
            ("Tags", "soft", "Tags saved."),
            ("Move this sample", "sponge", "Moved."),
        ):
            page.locator("form.row").get_by_label(field).fill(text)
            page.keyboard.press("Enter")
            expect(page.get_by_role("status")).to_have_text(done)
        page.get_by_role("button", name="Find similar").click()
        expect(page.locator("a.tile b").first).to_have_text("foam")
        for answer, left in (("Cancel", 1), ("Delete", 0)):
            page.get_by_role("button", name="Delete…").click()
            page.get_by_role("dialog").get_by_role("button", name=answer).click()
            expect(page.get_by_role("heading", level=1)).to_have_text("sponge" if left else "Catalogue")
            assert service.client.get("/v1/samples?tags=soft&text=sponge").json()["total"] == left
        page.get_by_label("Name or file").fill("FOAM")
        page.keyboard.press("Enter")
        expect(page.locator("a.tile b")).to_have_text(["foam"])


def test_a_set_is_added_with_dials_and_relit(page, service):
    page.goto(f"{service.url}/#/add")
    shots = photometric("fibres")
    page.get_by_label("Choose the set's pictures").set_input_files(
        [file(shots[n].content, f"{m}.png") for m, n in enumerate((1, 0, 2, 3))]
    )
    drag(page, page.locator(".stage").first, (0.6, 0.4), (0.5, 0.1))
    page.get_by_label("Tilt °").nth(1).fill("0")
    page.get_by_label("Material", exact=True).fill("felt")
    page.get_by_role("button", name="Add the set").click()
    loaded(page.get_by_alt_text("Normals"))
    page.get_by_role("link", name="felt").click()
    loaded(page.get_by_alt_text("The surface under the chosen light"))
    with page.expect_response(re.compile("relight.tilt=180&")) as relit:
        drag(page, page.locator(".stage"), (0.4, 0.4), (0.1, 0.5))
    assert relit.value.ok


def test_the_page_and_the_docs_work_with_a_key(page, serve):
    page.refusals, key, addresses = 2, "a-key-0123456789abcdef", []
    page.on("request", lambda request: addresses.append(request.url))
    with serve("--api-key", key) as service:
        page.goto(service.url)
        page.get_by_label("Key", exact=True).fill(key)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Catalogue").click()
        loaded(page.locator("a.tile img").first)

        page.goto(f"{service.url}/docs")
        page.get_by_role("button", name="Authorize").first.click()
        page.get_by_label("auth-bearer-value").fill(key)
        page.get_by_role("button", name="Apply credentials").click()
        page.get_by_role("button", name="Close").last.click()
        page.get_by_text("Add registered photographs").click()
        page.get_by_role("button", name="Try it out").click()
        images = page.locator("tr[data-property-name=images]")
        for n, shot in enumerate(photometric("cells")):
            if images.locator("input[type=file]").count() <= n:
                images.get_by_role("button", name="Add").click()
            images.locator("input[type=file]").nth(n).set_input_files(file(shot))
        with page.expect_response("**/v1/photometric-sets") as added:
            page.get_by_role("button", name="Execute").click()
        assert (added.value.status, added.value.json()["tags"]) == (201, [])

        page.reload()
        page.get_by_text("Add one photograph").click()
        page.get_by_role("button", name="Try it out").click()
        assert {field.input_value() for field in page.locator("tr[data-property-name] input[type=text]").all()} == {""}
    assert all(url.startswith((service.url, "blob:", "data:")) and key not in url for url in addresses)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_no_serious_accessibility_fault_and_no_sideways_scroll(page, service, tool, scheme, width):
    tool("openapi-typescript")  # installed with axe-core
    axe = subprocess.run(
        [tool("node"), "-p", "require.resolve('axe-core/axe.min.js')"], capture_output=True, text=True, check=True
    )
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(service.url)
    page.evaluate(Path(axe.stdout.strip()).read_text())

    def check():
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        faults = page.evaluate("axe.run()")["violations"]
        assert [
            (fault["id"], fault["nodes"][0]["html"]) for fault in faults if fault["impact"] in ("serious", "critical")
        ] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    check()
    search(page, exemplar("cells"))
    page.get_by_text("Why this match?").click()
    loaded(page.locator("figure img").first)
    check()
    for name, title in (
        ("catalogue", "Catalogue"),
        ("samples/1", "plaster"),
        ("groups", "Sort a pile of pictures"),
        ("add", "Add materials"),
    ):
        page.goto(f"{service.url}/#/{name}")
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        check()
    page.get_by_label("Choose the set's pictures").set_input_files([file(shot) for shot in photometric("cells")])
    check()
