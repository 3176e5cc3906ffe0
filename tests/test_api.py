"""HTTP, against a real server."""

import io
import json
import re
import resource
import signal
import sys
from pathlib import Path

import httpx
import pytest
from PIL import Image

from anylight import Settings
from anylight.api import keys
from shots import exemplar, part, photometric, pixels, query, saved

KEY, SEARCH_KEY = "full-key-0123456789", "search-key-0123456789"


@pytest.fixture(scope="module")
def service(serve):
    with serve("--max-upload-mb", 2, "--allowed-origins", "https://shop.example") as started:
        yield started


@pytest.fixture
def http(service):
    return service.client


def problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
        response.text
    )
    assert set(response.json()) == {"type", "title", "status", "detail"}
    return response.json()["detail"]


def search(http, headers=None, **fields):
    return http.post("/v1/search", files={"image": query("cells")}, data=fields, headers=headers)


def test_a_search_answers_in_the_documented_shape(http):
    answer = search(http, top_k=2, crop="", tags="").json()
    assert set(answer) == {"verdict", "matches", "light", "region", "warnings", "others", "lights", "best_filtered_out"}
    assert set(answer["light"]) >= {"tilt", "period", "slant", "confidence"}
    best, _ = answer["matches"]
    assert set(best) >= {"label", "class_id", "sample_id", "score", "distance", "tags", "metadata"}
    assert best["label"] == "cells"
    assert Image.open(io.BytesIO(http.get(best["thumbnail_url"]).content)).format == "JPEG"


def test_a_sample_from_upload_to_delete(http):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[1] = "N"
    original = saved(pixels("ribs", 77), "JPEG", exif=exif)
    upload = {
        "files": {"image": ('<b>рогожка".jpg', original, "text/html")},
        "data": {"tags": ["a,b", "c"], "metadata": '{"sku": 1}', "tilt": "-22,5", "slant": ""},
    }
    first, second = http.post("/v1/exemplars", **upload), http.post("/v1/exemplars", **upload)
    assert (first.status_code, second.status_code) == (201, 200)
    sample = first.json()
    assert (sample["tags"], sample["metadata"], sample["images"][0]["tilt"]) == (["a", "b", "c"], {"sku": 1}, 337.5)
    url = f"/v1/samples/{sample['id']}"

    download = http.get(f"{url}/images/0")
    assert download.content == original
    assert (download.headers["content-type"], download.headers["x-content-type-options"]) == ("image/jpeg", "nosniff")
    assert re.fullmatch(r"attachment; filename\*=UTF-8''[\w%.]+", download.headers["content-disposition"], re.ASCII)
    assert not Image.open(io.BytesIO(http.get(f"{url}/thumbnail").content)).getexif()
    assert http.get(f"{url}/similar").json()[0]["label"] == "ribs"
    assert http.get("/v1/samples", params={"tags": ["a", "c"], "text": "РОГ"}).json()["total"] == 1
    assert http.patch(url, json={"label": "ribs"}).json()["tags"] == ["a", "b", "c"]
    assert http.delete(url).status_code == 204
    for gone in (url, f"{url}/thumbnail", f"/v1/classes/{sample['class_id']}"):
        problem(http.get(gone), 404)


@pytest.mark.parametrize("tilts", ["0,90,180,270", ["360", "90", "180", "-90"]])
def test_a_set_takes_its_tilts_in_either_form(http, tilts):
    files = [("images", part(shot)) for shot in photometric("grains")]
    sample = http.post(
        "/v1/photometric-sets", files=files, data={"label": "set", "tilts": tilts, "slants": 50, "lights": ""}
    ).json()
    assert [image["tilt"] for image in sample["images"]] == [0, 90, 180, 270]
    for name in ("normals", "albedo", "height", "height?format=tiff", "relight?tilt=30&slant=70"):
        assert Image.open(io.BytesIO(http.get(f"/v1/samples/{sample['id']}/{name}").content)).size == (256, 256)
    problem(http.get(f"/v1/samples/{sample['id']}/relight?tilt=nan"), 422)
    http.delete(f"/v1/samples/{sample['id']}").raise_for_status()


def test_what_an_add_takes_an_edit_takes(http):
    fields = {str(n): n for n in range(5500)}  # under the limit only without spaces
    sample = http.post(
        "/v1/exemplars", files={"image": query("ribs", 7)}, data={"metadata": json.dumps(fields, separators=(",", ":"))}
    )
    url = f"/v1/samples/{sample.json()['id']}"
    assert http.patch(url, json={"metadata": fields}).json()["metadata"] == fields
    http.delete(url).raise_for_status()


def test_several_pictures_and_vectors(http):
    answer = http.post("/v1/search", files=[("images", query("cells", tilt)) for tilt in (20, 110)]).json()
    assert (answer["matches"][0]["label"], len(answer["lights"])) == ("cells", 2)
    embedding = http.post("/v1/embed", files={"image": query("cells")}, data={"crop": "0,0,160,160"}).json()
    assert (len(embedding["vectors"][0]), embedding["region"]) == (256, [0, 0, 160, 160])


def test_compare(http):
    files = {"image_a": part(exemplar("cells")), "image_b": query("cells")}
    assert http.post("/v1/compare", files=files).json()["verdict"] == "match"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"tilt": "nan"}, "not a number"),
        ({"tilt": "1" * 20_000 + "x"}, "not a number"),
        ({"slant": "90"}, "horizon"),
        ({"crop": "100,100,100,100"}, "192 by 192"),
        ({"crop": "1,2,3"}, "left,top,width,height"),
        ({"label": "a\0b"}, "control character"),
        ({"label": "x" * 201}, "200 characters"),
        ({"metadata": "[1]"}, "JSON object"),
        ({"metadata": '{"a": NaN}'}, "JSON object"),
        ({"metadata": '{"a": "\\ud800"}'}, "JSON object"),
        ({"metadata": '{"a":' * 5000 + "1" + "}" * 5000}, "JSON object"),
        ({"lable": "typo"}, "no field `lable`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_fields_are_named_and_nothing_is_stored(http, fields, cause):
    before = http.get("/v1/samples").json()["total"]
    assert cause in problem(http.post("/v1/exemplars", files={"image": query("weave")}, data=fields), 422)
    assert http.get("/v1/samples").json()["total"] == before


def test_other_mistakes_have_the_same_shape(http):
    assert "notes.txt: The file is not a picture" in problem(
        http.post("/v1/search", files={"image": ("notes.txt", b"hello")}), 422
    )
    assert "@photo.jpg" in problem(http.post("/v1/search", data={"image": "photo.jpg"}), 422)
    assert "multipart" in problem(http.post("/v1/search", content=query("cells")), 422)
    assert "Content-Type" in problem(http.patch("/v1/samples/1", data={"tags": "a"}), 422)
    assert "from 1 to 100" in problem(search(http, top_k=101), 422)
    problem(http.get(f"/v1/samples/{10**40}"), 404)
    problem(http.get("/v1/samples", params={"offset": 10**40}), 422)
    problem(http.get("/v1/samples", params={"text": "\0"}), 422)
    problem(
        http.patch(
            "/v1/classes/1", content=json.dumps({"label": "\ud800"}), headers={"content-type": "application/json"}
        ),
        422,
    )
    problem(http.patch("/v1/classes/1", json={"label": "weave"}), 409)
    problem(http.put("/v1/search"), 405)


def test_large_bodies_are_refused_whether_or_not_they_say_their_length(service):
    def chunks():
        yield b'--x\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
        yield from [bytes(1 << 20)] * 3

    url, streamed = f"{service.url}/v1/search", {"content-type": "multipart/form-data; boundary=x"}
    assert "2 MB" in problem(httpx.post(url, files={"image": bytes(3 << 20)}), 413)
    assert "2 MB" in problem(httpx.post(url, content=chunks(), headers=streamed), 413)
    problem(httpx.patch(f"{service.url}/v1/classes/1", json={"label": "x" * (3 << 19)}), 413)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "127.0.0.1.example"},
        {"X-Forwarded-For": "203.0.113.9"},
    ],
)
def test_other_sites_can_neither_read_nor_write(http, headers):
    problem(http.get("/v1/samples/1/thumbnail", headers=headers), 403)
    problem(http.post("/v1/exemplars", files={"image": query("weave")}, headers=headers), 403)


def test_the_page_and_allowed_sites_may_call(service, http):
    assert search(http, {"Origin": service.url}).is_success
    assert (
        search(http, {"Origin": "https://shop.example"}).headers["access-control-allow-origin"]
        == "https://shop.example"
    )
    assert http.get(
        "/v1/samples/1/thumbnail", headers={"Sec-Fetch-Site": "cross-site", "Referer": "https://shop.example/"}
    ).is_success


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_a_huge_picture_is_refused_under_a_memory_cap(serve):
    huge = saved(Image.new("1", (17_000, 17_000)))  # a small file, and 289 MB decoded
    with serve() as service:
        search(service.client)
        used = int(Path(f"/proc/{service.process.pid}/statm").read_text().split()[0]) * resource.getpagesize()
        resource.prlimit(service.process.pid, resource.RLIMIT_AS, (used + (200 << 20),) * 2)
        assert "260 megapixels" in problem(service.client.post("/v1/exemplars", files={"image": huge}), 413)
        assert search(service.client).is_success


def test_keys(serve):
    with serve("--api-key", KEY, "--search-key", SEARCH_KEY) as service:
        http, full, limited = service.client, *({"Authorization": f"Bearer {key}"} for key in (KEY, SEARCH_KEY))
        for headers in (None, {"Authorization": "Bearer wrong"}):
            problem(search(http, headers), 401)
        assert all(http.get(path).is_success for path in ("/", "/docs", "/openapi.json", "/healthz", "/static/app.js"))
        assert http.get(search(http, limited).json()["matches"][0]["thumbnail_url"], headers=limited).is_success
        for path in ("/v1/samples/1/images/0", "/v1/samples", "/metrics", "/demo-queries"):
            problem(http.get(path, headers=limited), 403)
            assert http.get(path, headers=full).is_success
        problem(http.delete("/v1/samples/1", headers=limited), 403)
    assert "-key-0123" not in service.log


def test_a_key_is_made_and_shown_once_off_loopback(tmp_path, capsys):
    settings = Settings(data=tmp_path, host="0.0.0.0")
    digest = keys.full_key_digest(settings)
    key = re.search(r"^    (\S+)$", capsys.readouterr().out, re.MULTILINE)[1]
    assert keys.full_key_digest(settings) == digest == keys.digest(key)
    assert capsys.readouterr().out == ""
    assert all(key not in path.read_text() for path in tmp_path.iterdir())


def test_requests_are_logged_and_counted(service, http):
    assert search(http, {"X-Request-ID": "trace-7"}).headers["x-request-id"] == "trace-7"
    metrics = http.get("/metrics").text
    assert 'anylight_request_seconds_count{operation="search",status="200"}' in metrics
    assert all(f'anylight_stage_seconds_sum{{stage="{stage}"}}' in metrics for stage in ("decode", "index", "light"))
    assert "trace-7 POST /v1/search 200" in service.log


def test_behind_a_prefix_and_on_shutdown(serve):
    with serve("--root-path", "/textures") as service:
        assert search(service.client).json()["matches"][0]["thumbnail_url"].startswith("/textures/v1/")
        assert service.client.get("/openapi.json").json()["servers"] == [{"url": "/textures"}]
        for page in ("/", "/docs"):
            assets = re.findall(r'(?:src|href)="([^#"]+)"', service.client.get(page).text)
            assert assets
            assert all(not asset.startswith(("/", "http")) and service.client.get(asset).is_success for asset in assets)
    assert service.process.returncode in (0, -signal.SIGTERM)
    assert not (service.data / "catalogue.db-wal").exists()
