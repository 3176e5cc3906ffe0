"""The page's journeys, in Chromium. They are in one module, so that they share a browser and two services."""

# ruff: noqa: F811 (the fixtures are imported)
import io
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

from anylight.exchange import folders
from anylight.imaging.formats import SUFFIXES
from journeys import (  # noqa: F401
    DESK,
    KEY,
    PHONE,
    SEARCH_KEY,
    browser,
    button,
    choose,
    drag,
    field,
    file,
    follow,
    hand_over,
    headline,
    hold,
    keyless,
    lab,
    loaded,
    materials,
    samples,
    says,
    search,
    settled,
    shop,
    stock,
    swipe,
    visit,
    windows,
)
from shots import RIG, light_file, part, photometric, pixels, query, query_pixels, saved, write

HOSTILE = "<img src=x onerror=alert(1)>"
SMALL = np.s_[:128, :128]


def two_materials():
    """A portrait picture: weave above cells."""
    return saved(np.vstack([query_pixels(kind) for kind in ("weave", "cells")]))


def lights(sample):
    return [(round(image["tilt"]), round(image["slant"])) for image in sample["images"]]


# Searching


def test_a_search_is_cropped_and_explained_and_outlasts_back_and_reload(visit, shop):
    page = visit(shop)
    search(page, query("cells"))
    headline(page, "This is cells")
    says(page, "Lit from the top left or the bottom right")
    expect(page.locator(".headline dl")).to_have_text("price5")
    with page.expect_response("**/v1/search") as cropped:
        drag(page, page.locator(".stage"), (0.25, 0.25), (1, 1))
    assert cropped.value.json()["region"][0] >= 47
    settled(page)
    page.get_by_role("button", name="Why").nth(1).click()
    says(page, "cells, is nearer.")
    expect(page.locator(".why img")).to_have_count(3)
    follow(page, "cells")
    headline(page, "cells")
    page.go_back()
    says(page, "cells, is nearer.")
    page.reload()
    headline(page, "This is cells")
    expect(button(page, "Remove cropped")).to_be_visible()


def test_filters_and_methods_stay_in_sight(visit, shop):
    page = visit(shop)
    search(page, query("weave"))
    page.get_by_role("button", name="foam").click()
    headline(page, "The best match is filtered out")
    button(page, "Remove tag: foam").click()
    for typed in ("cloth", "price<30"):
        field(page, "Tag or condition").fill(typed)
        page.keyboard.press("Enter")
    expect(page.locator(".matches b")).to_have_text(["weave"])
    says(page, "It passes the filters.")
    page.get_by_text("More options").click()
    page.get_by_label("Method").select_option("reciprocal")
    says(page, "A published method")
    expect(page.get_by_label("Use colour")).to_have_count(0)
    search(page, query("weave", 100))
    expect(page.locator(".headline .chip")).to_have_text(["tag: Cloth×", "price<30×", "method: Reciprocal filtering×"])
    button(page, "Why weave?").click()
    says(page, "Yours, filtered along")
    field(page, "Tag or condition").fill("half typed")
    follow(page, "weave")  # the first click after typing
    headline(page, "weave")


def test_on_a_phone_the_answer_comes_first_and_a_steep_drag_crops(visit, shop):
    page = visit(shop, device=PHONE)
    search(page, two_materials())
    says(page, "The picture also shows")
    named = [page.locator(each).first.inner_text() for each in (".matches b", ".box.other")]
    assert sorted(named) == ["cells", "weave"]
    title, photo, best = (page.locator(each).first.bounding_box() for each in ("h1", ".stage", ".matches .square"))
    assert title["y"] < photo["y"] == best["y"] < 720 - best["height"]
    assert photo["x"] + photo["width"] <= best["x"]
    assert all(lamp.bounding_box()["width"] < photo["width"] / 4 for lamp in page.locator(".lamp").all())
    top = 0.52 if named[0] == "weave" else 0.02
    swipe(page, page.locator(".stage"), (0.15, top), (0.85, top + 0.46))
    expect(button(page, "Remove cropped")).to_be_visible()
    headline(page, re.compile(f"(This is|Perhaps) {named[1]}"))
    search(page, b"hello", "class notes.txt")
    expect(page.get_by_role("alert")).to_contain_text("class notes.txt: The file is not a picture")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_pictures_are_pasted_or_dropped_anywhere_and_a_failure_is_tried_again(visit, shop):
    page = visit(shop, "catalogue")
    headline(page, "Catalogue")
    hand_over(page.locator("header"), "drop", {"a.png": query("weave"), "b.png": query("weave", 60)})
    headline(page, "This is weave")
    says(page, "2 pictures, searched as one material.")
    expect(page.locator(".notes figcaption")).to_contain_text(["from the", "from the"])
    tifffile.imwrite(tiff := io.BytesIO(), pixels("grains", 100), photometric="rgb")
    page.route("**/v1/search", lambda route: route.abort(), times=1)
    search(page, tiff.getvalue(), "a.tif")
    says(page, "The service does not answer")
    button(page, "Try again").click()
    headline(page, "This is grains")
    loaded(page.get_by_alt_text("Your picture"))
    hand_over(page.locator("main"), "paste", {"a.png": query("cells")})
    headline(page, "This is cells")
    hand_over(page.locator("footer"), "drop", {})
    says(page, "There was no picture file in that.")


def test_a_miss_teaches_the_catalogue_and_that_can_be_undone(visit, lab):
    known = stock(lab, "felt", "cells")
    page = visit(lab)
    search(page, query("weave"))
    page.get_by_text("This is actually…").click()
    choose(page, "The right material", "felt")
    button(page, "Add the picture to it").dblclick()
    says(page, "Added to felt.")
    assert [sample["class_id"] for sample in samples(lab)] == [known["class_id"]] * 2
    button(page, "Undo").click()
    choose(page, "The right material", "linen")
    button(page, "Add the picture to it").click()
    headline(page, re.compile("(This is|Perhaps) linen"))
    assert [sample["label"] for sample in samples(lab)] == ["felt", "linen"]


# Adding


def test_one_picture_is_added_with_its_name_which_serves_once(visit, lab):
    page = visit(lab, device=PHONE)
    follow(page, "Add a photograph of each material")
    field(page, "Choose pictures").set_input_files(file(query("cells")))
    field(page, "Name").fill(HOSTILE)
    button(page, "Add 1 picture").tap()
    hand_over(page.locator("header"), "drop", {"second.png": query("weave")})
    button(page, "Add 1 picture").click()
    says(page, "2 of 2 done: 2 added")
    assert set(materials(lab)) == {HOSTILE, "second"}
    follow(page, HOSTILE)
    headline(page, HOSTILE)


def test_uploads_outlast_the_screen_warn_before_leaving_and_are_tried_again(visit, lab, tmp_path):
    pile = {"felt/a.png": query("cells"), "felt/bad.png": b"?", "felt/notes.txt": b"?", "@eaDir/a.png": b"?"}
    page, warnings = visit(lab, "add"), []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    field(page, "Choose a folder").set_input_files(write(pile, tmp_path / "pile"))
    page.get_by_text("2 files skipped").click()
    expect(field(page, "Skipped files").locator("li")).to_have_text(
        ["pile/@eaDir/a.png: a hidden or system file", "pile/felt/notes.txt: not a picture"]
    )
    page.get_by_label("Materials").select_option("folder")
    held, release = hold(page, "**/v1/exemplars")
    button(page, "Add 2 pictures").click()
    follow(page, "Catalogue")
    says(page, "Adding: 0 of 2 done")
    while held:
        held.pop().abort()
    release()
    follow(page, "2 uploads failed")
    button(page, "Try the failed again").click()
    says(page, "2 of 2 done: 1 added, 0 already there, 1 failed")
    says(page, "pile/felt/bad.png: The file is not a picture")
    assert list(materials(lab)) == ["felt"]
    page.reload()
    says(page, "The page was closed with 1 upload not done.")
    assert warnings == ["beforeunload"]


def test_each_set_in_a_tree_gets_its_own_name_and_the_typed_tags(visit, lab, tmp_path):
    page, files = visit(lab, "add"), {"loose.png": query("weave")}
    for name, kind, pictures, lamps in (
        ("coin", "cells", "", ""),
        ("seal", "grains", "jpeg-exports", "assembly-files"),
    ):
        files |= {Path(name, pictures, shot.name): shot for shot in photometric(kind, part=SMALL)}
        files[Path(name, lamps, "lights.lp")] = light_file()
    field(page, "Tags").fill("rti")
    field(page, "Choose a folder").set_input_files(write(files, tmp_path / "tree"))
    button(page, "Add all 2 sets").click()
    button(page, "Add 1 picture").click()
    says(page, "3 of 3 done: 3 added")
    stored = {(sample["label"], sample["kind"], *sample["tags"]) for sample in samples(lab)}
    assert stored == {("coin", "set", "rti"), ("seal", "set", "rti"), ("loose", "exemplar", "rti")}


def test_folders_are_read_as_the_command_reads_them(visit, lab, tmp_path):
    names = [f"plain/a{suffix.upper()}" for suffix in SUFFIXES] + ["plain/a.txt", "lone/a.lp", "top.png"]
    names += [f"{junk}/a.png" for junk in (".git", "__MACOSX", "$RECYCLE.BIN", "#snapshot", "@eaDir", "FOUND.001")]
    names += ["coin/a.png", "coin/coin.lp", "coin/old.lp", "coin/inner/b.png", "two/a.png", "two/a.lp", "two/b.lps"]
    names += ["seal/JPEG-exports/a.jpg", "seal/assembly-files/s.lp", "seal/assembly-files/s_cropped.lp", "seal/x.png"]
    names += ["seal/cropped-files/a.jpg", "seal/notes/c.png", "near/jpeg-exports/a.jpg", "near/n.lp"]
    found = visit(lab).evaluate(
        """async (paths) => {
            const { sorted, pathOf } = await import("./static/folders.js");
            const found = sorted(paths.map((path) => ({ name: path.split("/").at(-1), droppedPath: `root/${path}` })));
            const sets = found.sets.map((set) => [set.name, ...[...set.pictures, ...set.lightFiles].map(pathOf)]);
            return [...found.pictures.map((file) => [pathOf(file)]), ...sets];
        }""",
        names,
    )

    def listed(sample):
        paths = [sample] if isinstance(sample, Path) else sample.pictures + sample.light_files
        return [sample.name] * (len(paths) > 1) + [path.relative_to(tmp_path).as_posix() for path in paths]

    assert sorted(found) == sorted(
        map(listed, folders.walk(write(dict.fromkeys(names, b""), tmp_path / "root")).samples)
    )


def test_a_set_is_put_together_put_in_order_and_stored_as_shown(visit, lab):
    page, shots = visit(lab, "add"), photometric("fibres", part=np.s_[:150, :310])
    shuffled = [file(shots[n], f"{m}.png") for m, n in enumerate((1, 0, 2, 3))]
    field(page, "Choose a set's pictures").set_input_files([*shuffled[:3], file(query("cells"), "stray.png")])
    button(page, "Remove stray.png").click()
    field(page, "Add pictures").set_input_files(shuffled[3])
    field(page, "Choose a light file").set_input_files(file(b"?", "wrong.lp"))
    button(page, "Remove wrong.lp").click()
    field(page, "Name of the material").fill("felt")
    page.get_by_label("Slant of all lamps").fill("55")
    field(page, "Tilt °").first.press("Enter")
    expect(page.get_by_text("Uploads")).to_have_count(0)
    button(page, "Add the set").click()
    button(page, "Use the suggested order").click()
    expect(field(page, "Tilt °").first).to_have_value("90")
    button(page, "Add the set").dblclick()
    says(page, "1 of 1 done: 1 added, 0 already there, 0 failed")
    assert lights(samples(lab)[0]) == [(90, 55), (0, 55), (180, 55), (270, 55)]

    field(page, "Choose a set's pictures").set_input_files([file(shot) for shot in photometric("cells", part=SMALL)])
    expect(field(page, "Name of the material")).to_have_value("")
    expect(page.get_by_label("Slant of all lamps")).to_have_value("45")
    drag(page, page.locator(".dial").first, (0.6, 0.4), (0.5, 0.1))
    expect(field(page, "Tilt °").first).to_have_value("90")

    follow(page, "felt")
    says(page, "Reliable pixels")
    says(page, "Sku")
    with page.expect_response(re.compile("relight.tilt=180&")) as relit:
        loaded(page.get_by_alt_text("The surface under the chosen light"))
        drag(page, page.locator(".dial"), (0.4, 0.4), (0.1, 0.5))
    assert relit.value.ok
    button(page, "Correct the lights").click()
    field(page.get_by_role("group", name="0.png"), "Slant °").fill("50")
    button(page, "Save the lights").click()
    says(page, "0.png: tilt 90°, slant 50°")
    small = page.locator(".three img").last.bounding_box()
    follow(page, "Height")
    large = page.get_by_alt_text("Height").bounding_box()
    assert [box["width"] / box["height"] for box in (small, large)] == pytest.approx([310 / 150] * 2, rel=0.02)
    assert large["width"] > 3 * small["width"]


def test_a_rig_gives_a_set_its_lights_and_a_finger_moves_only_a_lamp(visit, lab):
    page = visit(lab, "rigs", PHONE)
    button(page, "New rig").tap()
    field(page, "Name of the rig").fill("bench #2")
    for slant in field(page, "Slant °").all():
        slant.fill("50")
        slant.press("Enter")
    field(page, "Millimetres per pixel").press_sequentially("0,05")
    button(page, "Save the rig").tap()
    says(page, "0.05 mm per pixel")
    follow(page, "Add")
    field(page, "Choose a set's pictures").set_input_files([file(shot) for shot in photometric("cells", part=SMALL)])
    loaded(page.locator(".dial img").first)
    swipe(page, page.locator(".dial").first, (0.87, 0.5), (0.5, 0.9))
    expect(field(page, "Tilt °").first).to_have_value("270")
    page.locator(".set").get_by_label("Rig").select_option("bench #2")
    field(page, "Name of the material").fill("foam")
    swipe(page, page.locator(".dial").first, (0.3, 0.8), (0.3, 0.2))
    button(page, "Add the set").click()
    says(page, "1 of 1 done: 1 added")
    [sample] = samples(lab)
    assert (sample["rig"], sample["mm_per_pixel"], lights(sample)) == ("bench #2", 0.05, [tuple(each) for each in RIG])
    follow(page, "Rigs")
    button(page, "Delete…").click()
    button(page, "Delete").click()
    expect(page.get_by_text("bench #2")).to_have_count(0)


# Keeping the catalogue


def test_a_material_is_edited_merged_parted_and_deleted(visit, lab):
    first, _ = stock(lab, "Leather 14"), stock(lab, "Leather 27", tilt=100)
    path = f"/v1/classes/{first['class_id']}"
    lab.client.patch(path, json={"metadata": {"price": 12.5, "old": "yes"}})
    page = visit(lab, f"materials/{first['class_id']}")
    expect(page.locator("section", has_text="Similar materials")).to_contain_text(re.compile(r"Leather 27\d+% alike"))
    field(page, "Name").fill("Leather 27")
    button(page, "Save").click()
    says(page, "There is a material named “Leather 27” already.")
    button(page, "Revert").click()
    page.get_by_label("Key").fill("00123")
    field(page, "price").fill("14")
    button(page, "Remove old").click()
    button(page, "Add a detail").click()
    field(page, "Detail").fill("lot")
    field(page, "Value").fill("007")
    lab.client.patch(path, json={"label": "Hide", "update_metadata": {"stock": 3}})  # by someone else, meanwhile
    button(page, "Save").click()
    headline(page, "Hide")
    stored = lab.client.get(path).json()
    assert (stored["key"], stored["metadata"]) == ("00123", {"price": 14, "lot": "007", "stock": 3})

    page.get_by_text("Merge another material").click()
    choose(page, "The other material", "Leather 27")
    button(page, "Merge").dblclick()
    says(page, "2 pictures")
    page.locator("a.tile[href*=samples]").first.click()
    button(page, "Make it the cover").click()
    says(page, "It is the cover")
    assert lab.client.get(path).json()["cover"] != first["id"]
    page.go_back()
    button(page, "Undo the last merge").click()
    says(page, "Apart again")
    button(page, "Delete…").click()
    button(page, "Delete").click()
    headline(page, "Catalogue")
    expect(page.locator("a.tile b")).to_have_text(["Leather 27"])


def test_after_a_move_the_name_on_the_screen_is_that_of_the_new_material(visit, lab):
    moved, _ = stock(lab, "Leather 14"), stock(lab, "Leather 27", "weave")
    page = visit(lab, f"samples/{moved['id']}")
    page.get_by_text("Move to another material").click()
    choose(page, "Move to", "Leather 27")
    button(page, "Move").click()
    button(page.get_by_role("dialog"), "Move").click()  # Leather 14 goes with its last picture
    says(page, "Moved to Leather 27.")
    follow(page, "Leather 27")
    expect(field(page, "Name")).to_have_value("Leather 27")
    button(page, "Save").click()
    says(page, "Saved.")
    assert list(materials(lab)) == ["Leather 27"]


def test_neither_a_double_tap_nor_back_deletes(visit, lab):
    page = visit(lab, f"materials/{stock(lab, 'felt')['class_id']}", PHONE)
    page.locator("a.tile").tap()
    headline(page, "picture.png")
    button(page, "Delete…").tap()
    box = button(page, "Delete").bounding_box()
    button(page, "Cancel").click()
    page.evaluate("() => { window.setTimeout = () => 0; }")  # no time passes between the taps, even on a slow machine
    button(page, "Delete…").tap()
    page.touchscreen.tap(box["x"] + 9, box["y"] + 9)  # the second tap, at the worst place
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    headline(page, "felt")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(samples(lab)) == 1


def test_groups_outlast_back_and_a_merge_keeps_the_given_name(visit, lab):
    for label, kind, tilt in (("IMG_0101", "cells", 125), ("IMG_0102", "cells", 110), ("taken", "weave", 125)):
        stock(lab, label, kind, tilt)
    page, name = visit(lab, "groups"), "Name of the merged material"
    button(page, "Find groups").click()
    field(page, name).fill("taken")
    follow(page, "1 picture")
    headline(page, re.compile("IMG"))
    page.go_back()
    button(page, "Merge the ticked").click()
    says(page, "There is a material named “taken” already.")
    assert set(materials(lab)) == {"IMG_0101", "IMG_0102", "taken"}
    field(page, name).fill("foam")
    held, release = hold(page, "**/merge")
    for _ in range(2):
        button(page, "Merge the ticked").click(force=True)
    release()
    says(page, "Merged: 2 pictures in foam.")
    assert len(held) == 1
    stock(lab, "IMG_0001", "cells", 135)
    button(page, "Find groups").click()
    expect(field(page, name)).to_have_value("foam")


def test_the_catalogue_is_filtered_and_back_returns_to_the_same_place(visit, shop):
    page = visit(shop, "catalogue", PHONE)
    page.set_viewport_size({"width": 390, "height": 400})
    last = page.get_by_role("link", name="plaster")
    last.scroll_into_view_if_needed()
    settled(page)
    place = page.evaluate("scrollY")
    last.tap()
    says(page, "% alike")
    assert page.evaluate("scrollY") == 0 < place
    for back in (page.go_back, page.reload):
        back()
        headline(page, "Catalogue")
        settled(page)
        assert page.evaluate("scrollY") == place
    page.get_by_role("button", name="Cloth").tap()
    expect(page.locator("a.tile b")).to_have_text(["ribs", "weave"])
    field(page, "Name, key or detail").fill("wea")
    page.keyboard.press("Enter")
    expect(page.locator("a.tile b")).to_have_text(["weave"])


# Keys, words and access for all


def test_a_key_is_refused_changed_and_forgotten(visit, shop):
    page, addresses = visit(shop, key=None), []
    page.on("request", lambda request: addresses.append(request.url))

    def give(key):
        field(page, "Key").fill(key)
        page.keyboard.press("Enter")

    give("wrong")
    says(page, "That key was refused.")
    give(SEARCH_KEY)
    search(page, query("weave"))
    headline(page, "This is weave")
    loaded(page.locator(".best img"))
    expect(page.locator("main a, nav a, .link")).to_have_text(["Search"])  # nothing leads to a refusal
    for tilt in (60, 80):
        search(page, query("weave", tilt))
        settled(page)
    says(page, "There have been too many searches.")
    page.goto(f"{shop.url}/#/catalogue")
    headline(page, "This key may only search")
    give(KEY)
    loaded(page.locator("a.tile img").first)
    follow(page, "Change or forget the key")
    with page.expect_event("load"):  # Chromium may never close a tab that is asked to in the midst of a reload
        button(page, "Forget the key").click()
    headline(page, "This service needs a key")
    assert page.evaluate("sessionStorage.getItem('key')") is None
    assert all(url.startswith((shop.url, "blob:", "data:")) and "0123456789" not in url for url in addresses)


def test_messages_use_the_words_of_the_screen_and_leave_the_users_own(visit, lab):
    messages = {
        "The label is empty.": "The name is empty.",
        "The key 'label' is in the class \"Bob's class\".": "The key “label” is in the material “Bob's class”.",
        "first class sample.png: An image is blank.": "first class sample.png: A picture is blank.",
        "Sample 3 is not a class's cover, nor the label's.": "Picture 3 is not a material's cover, nor the name's.",
    }
    script = "async (texts) => texts.map((await import('./static/words.js')).reworded)"
    assert visit(lab).evaluate(script, list(messages)) == list(messages.values())


def test_the_docs_work_with_a_key(visit, shop):
    page = visit(shop)
    follow(page, "API")
    page.get_by_role("button", name="Authorize").first.click()
    page.get_by_label("auth-bearer-value").fill(KEY)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("Add registered photographs").click()
    page.get_by_role("button", name="Try it out").click()
    images = page.locator("tr[data-property-name=images]")
    for n, shot in enumerate(photometric("cells", part=SMALL)):
        if images.locator("input[type=file]").count() <= n:
            images.get_by_role("button", name="Add").click()
        images.locator("input[type=file]").nth(n).set_input_files(file(shot))
    with page.expect_response("**/v1/photometric-sets") as added:
        page.get_by_role("button", name="Execute").click()
    assert (added.value.status, added.value.json()["tags"]) == (201, [])
    shop.client.delete(f"/v1/samples/{added.value.json()['id']}")

    page.get_by_text("Add registered photographs").click()
    page.get_by_text("Add one photograph").click()
    page.get_by_role("button", name="Try it out").click()
    assert {each.input_value() for each in page.locator("tr[data-property-name] input[type=text]").all()} == {""}


@pytest.mark.parametrize(("scheme", "device"), [("light", DESK), ("dark", PHONE)])
def test_no_screen_has_an_accessibility_fault_or_scrolls_sideways(visit, lab, tool, scheme, device):
    tool("openapi-typescript")  # installed with axe-core
    axe = subprocess.check_output([tool("node"), "-p", "require.resolve('axe-core/axe.min.js')"], text=True)
    shots, material = photometric("cells", part=SMALL), stock(lab, "foam")["class_id"]
    stock(lab, "sponge", tilt=110)
    files, details = (
        [("images", part(shot)) for shot in shots],
        {"class_id": material, "metadata": json.dumps({"a": 1})},
    )
    sample = lab.client.post("/v1/photometric-sets", files=files, data=details | {"tags": "soft"}).json()["id"]
    page = visit(lab, "", device)
    page.emulate_media(color_scheme=scheme)
    page.evaluate(Path(axe.strip()).read_text())

    def check(screen=None, *clicks):
        if screen:
            page.goto(f"{lab.url}/#/{screen}")
        for text in clicks:
            page.get_by_text(text).first.click()
        settled(page)
        faults = page.evaluate("axe.run({ resultTypes: ['violations'] }).then((found) => found.violations)")
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in faults] == [], screen
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], screen

    check()
    search(page, query("cells", 60))
    check(None, "Why?", "This is actually…", "More options")
    check("catalogue")
    check(f"materials/{material}", "Add a detail", "Merge another")
    check(f"samples/{sample}", "Correct the lights", "Its own tags", "Move to another")
    check(f"maps/{sample}/normals")
    check("groups", "Find groups")
    check("rigs", "New rig")
    check("key")
    follow(page, "Add")
    field(page, "Choose pictures").set_input_files(file(b"?"))
    field(page, "Choose a set's pictures").set_input_files([file(shot) for shot in shots])
    button(page, "Add 1 picture").click()
    says(page, "1 failed")
    check()
