"""Chromium, two services and a user's gestures, for the page's journeys."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from servers import Service
from shots import part, query

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# This list replaces Playwright's own. Chromium's toolbar, which is web pages too, would take a third of the time.
UNUSED_FEATURES = (
    "MediaRouter,DialMediaRouteProvider,OptimizationHints,Translate,AutofillServerCommunication,PaintHolding,"
    "InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess"
)
KEY, SEARCH_KEY = "a-key-0123456789abcdef", "search-0123456789abcdef"
DESK, PHONE = "desk", "phone"
DEVICES = {
    DESK: {"viewport": {"width": 1280, "height": 800}},
    PHONE: {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True},
}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(tool):
    path = tool("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, f"--disable-features={UNUSED_FEATURES}"])


@pytest.fixture(scope="module")
def shop(browser, serve):
    """Stocked, and with both keys. Journeys leave it as they found it."""
    with serve("--api-key", KEY, "--search-key", SEARCH_KEY, "--search-rate", 2) as service:
        service.client.headers["Authorization"] = f"Bearer {KEY}"
        for label, tag, price in (("weave", "Cloth", 12.5), ("ribs", "Cloth", 40), ("cells", "foam", 5)):
            edit = {"key": label.upper()[:3], "tags": [tag], "metadata": {"price": price}}
            service.client.patch(f"/v1/classes/{materials(service)[label]['id']}", json=edit).raise_for_status()
        yield service


@pytest.fixture(scope="module")
def keyless(browser, tmp_path_factory):
    with Service("--data", tmp_path_factory.mktemp("keyless")) as service:
        yield service
    assert "Traceback" not in service.log


@pytest.fixture
def lab(keyless):
    """Empty, and with no key."""
    for material in materials(keyless).values():
        keyless.client.delete(f"/v1/classes/{material['id']}")
    for rig in keyless.client.get("/v1/rigs").json():
        keyless.client.delete(f"/v1/rigs/{rig['name']}")
    return keyless


@pytest.fixture(scope="module")
def windows(browser):
    """One for each device: a window takes far longer to open than a tab."""
    return {name: browser.new_context(**device) for name, device in DEVICES.items()}


@pytest.fixture
def visit(windows):
    """Opens a screen of a service in a new tab. Any error of a script fails the test."""
    errors = []

    def logged(message):
        if message.type == "error" and not re.search("status of 4|ERR_FAILED", message.text):
            errors.append(message.text)

    def opened(service, screen="", device=DESK, key=KEY):
        page = closing.enter_context(windows[device].new_page())
        page.on("console", logged)
        page.on("pageerror", lambda error: errors.append(error.stack))
        if key and "Authorization" in service.client.headers:
            page.add_init_script(f"sessionStorage.setItem('key', '{key}')")
        page.goto(f"{service.url}/#/{screen}")
        return page

    with ExitStack() as closing:
        yield opened
    assert errors == []


def materials(service):
    return {each["label"]: each for each in service.client.get("/v1/classes").json()["items"]}


def samples(service):
    """Oldest first."""
    return service.client.get("/v1/samples").json()["items"][::-1]


def stock(service, label, kind="cells", tilt=125):
    answer = service.client.post("/v1/exemplars", files={"image": part(query(kind, tilt))}, data={"label": label})
    return answer.raise_for_status().json()


def file(data, name=None):
    name, content = name or part(data, "query.png")[0], part(data)[1]
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(scope, name):
    return scope.get_by_label(name, exact=True)


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def headline(page, text):
    expect(page.get_by_role("heading", level=1)).to_have_text(text)


def says(page, text):
    expect(page.locator("main").get_by_text(text).first).to_be_visible()


def loaded(image):
    expect(image).not_to_have_js_property("naturalWidth", 0)


def settled(page):
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def search(page, data, name=None):
    page.get_by_label(re.compile("Choose a picture|Another picture")).set_input_files(file(data, name))


def choose(page, title, text):
    """Find a material by typing, and tick the first that is offered."""
    field(page, title).fill(text)
    page.get_by_role("radio", name=text).first.check()


def hand_over(target, event, files):
    """Paste or drop files, given as names and bytes, on an element."""
    target.evaluate(
        """(target, [event, files]) => {
            const data = new DataTransfer();
            for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name));
            const Kind = event === "paste" ? ClipboardEvent : DragEvent;
            target.dispatchEvent(new Kind(event, { bubbles: true, clipboardData: data, dataTransfer: data }));
        }""",
        [event, [[name, list(data)] for name, data in files.items()]],
    )


def _points(target, *shares):
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in shares]


def drag(page, target, start, end):
    """With the mouse, between places given as shares of the target's width and height."""
    start, end = _points(target, start, end)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def swipe(page, target, start, end):
    """As `drag`, with a finger, which the browser may take for scrolling."""
    (x0, y0), (x1, y1) = _points(target, start, end)
    session = page.context.new_cdp_session(page)
    for step in range(7):
        point = {"x": x0 + (x1 - x0) * step / 6, "y": y0 + (y1 - y0) * step / 6}
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def hold(page, pattern):
    """Keep matching requests back. Gives them as they come, and a function that lets all go on."""
    held, state = [], {"open": False}

    def release():
        state["open"] = True
        for route in held:
            route.continue_()

    page.route(pattern, lambda route: route.continue_() if state["open"] else held.append(route))
    return held, release
