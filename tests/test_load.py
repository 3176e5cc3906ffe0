"""Queues, stalled uploads and rate limits. Each test holds the resource itself, so none depends on a speed."""

import asyncio
import mimetypes
import re
import socket
import sqlite3
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from anylight import Catalogue, Settings
from anylight.api import bodies, rates
from anylight.api.app import create_app
from anylight.api.catch_up import catch_up
from anylight.catalogue.capacity import LONGEST_QUEUE, Capacity
from anylight.errors import InvalidInputError, UnavailableError
from shots import query, until

SEARCH_KEY = "search-key-0123456789"
LARGE = 60 << 20


@pytest.fixture(scope="module")
def served(stocked, tmp_path_factory):
    """A server in this process, so that tests can hold its catalogue's cores and locks."""
    folder = stocked.database.backup(tmp_path_factory.mktemp("load")).parent
    settings = Settings(data=folder, threads=1, max_wait_s=2, search_key=SEARCH_KEY, search_rate=2)
    catalogue = Catalogue(settings=settings)
    mimetypes.add_type("text/plain", ".js")  # as some Windows machines do
    server = uvicorn.Server(uvicorn.Config(create_app(catalogue), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, server.serve([listener]))
        address = listener.getsockname()
        url, limits = f"http://127.0.0.1:{address[1]}", httpx.Limits(max_connections=None)
        try:
            with httpx.Client(base_url=url, timeout=60, limits=limits, trust_env=False) as http:
                yield SimpleNamespace(http=http, address=address, catalogue=catalogue)
        finally:
            server.should_exit = True


def form(path="/v1/search", **parts):
    """A request's bytes, as they go over the wire."""
    request = httpx.Request("POST", path, **parts)
    body = request.read()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {request.headers['content-type']}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def status(connection):
    with connection.makefile("rb") as answer:
        return int(answer.readline().split()[1])


def test_stalled_forms_of_many_parts_hold_little_memory_and_time_out(served, monkeypatch):
    monkeypatch.setattr(bodies, "MOST_IN_MEMORY", 4)
    request = memoryview(form(files=[("image", bytes(500_000))] * 40))
    tracemalloc.start()
    with ExitStack() as stack:
        stack.callback(tracemalloc.stop)
        stalled = [stack.enter_context(socket.create_connection(served.address, 60)) for _ in range(3)]
        for connection in stalled:
            connection.sendall(request[:-100])
        assert [status(connection) for connection in stalled] == [408] * 3
        assert tracemalloc.get_traced_memory()[1] < len(request)  # a third of what was sent


def test_a_slow_upload_is_taken_if_it_is_steady_and_not_if_it_trickles(served):
    request = form(files={"image": query("cells")})
    head, step = request.index(b"\r\n\r\n") + 4, len(request) // 6 + 1
    with socket.create_connection(served.address, 60) as steady, socket.create_connection(served.address, 60) as slow:
        slow.sendall(request[:head])
        for n in range(6):  # longer than `max_wait_s` in all
            steady.sendall(request[n * step : (n + 1) * step])
            if n < 4:
                slow.sendall(request[head + n : head + n + 1])
            time.sleep(0.5)
        slow.settimeout(0.3)  # it was refused already, although it never paused for `max_wait_s`
        assert (status(steady), status(slow)) == (200, 408)


def test_a_form_is_refused_when_too_many_files_are_open_but_a_search_is_not(served, monkeypatch):
    monkeypatch.setattr(bodies, "MOST_IN_MEMORY", 0)
    monkeypatch.setattr(bodies, "MOST_ON_DISK", 0)
    assert served.http.post("/v1/photometric-sets", files=[("images", b"xx")] * 4).status_code == 503
    assert served.http.post("/v1/search", files={"image": query("cells")}).is_success


@pytest.mark.parametrize("files", [None, {"image": b"x"}])
def test_megabytes_of_fields_are_refused(served, files):
    assert served.http.post("/v1/search", files=files, data={"tags": ["x" * 60_000] * 20}).status_code == 413


def test_floods_of_waiting_requests_get_503_and_leave_other_routes_alone(served):
    http, catalogue = served.http, served.catalogue
    with catalogue.database.write(), catalogue.capacity.admit(0, search=True), ThreadPoolExecutor(140) as pool:
        flood = [pool.submit(http.patch, "/v1/classes/1", json={"label": "new"}) for _ in range(70)]
        flood += [pool.submit(http.get, "/v1/samples/1/similar") for _ in range(70)]
        assert http.get("/healthz").is_success
        assert http.get("/v1/samples").is_success
        assert not all(each.done() for each in flood)
        assert {(each.result().status_code, each.result().headers["retry-after"]) for each in flood} == {(503, "2")}
        # One after the other, they would wait for half a minute.
        assert max(each.result().elapsed.total_seconds() for each in flood) < 15


def test_queued_work_is_dropped_when_its_client_has_gone(served):
    capacity, before = served.catalogue.capacity, served.catalogue.samples().total
    with capacity.admit(0):
        with socket.create_connection(served.address) as client:
            client.sendall(form("/v1/exemplars", files={"image": query("weave")}))
            until(lambda: not capacity.alone())
        time.sleep(0.3)
    with capacity.admit(0):
        pass
    time.sleep(0.3)
    assert served.catalogue.samples().total == before


def test_searches_and_other_work_take_turns():
    capacity, order = Capacity(Settings(threads=1)), []

    def job(search):
        with capacity.admit(LARGE, search):
            order.append(search)

    with ThreadPoolExecutor(LONGEST_QUEUE + 3) as pool, capacity.admit(LARGE):
        searches = [pool.submit(job, True) for _ in range(LONGEST_QUEUE + 1)]
        until(lambda: any(each.done() for each in searches))  # refused: their queue is full
        adds = [pool.submit(job, False) for _ in range(2)]
        time.sleep(0.3)
    assert [add.exception() for add in adds] == [None, None]
    assert order[:5] == [True, False, True, False, True]


def test_small_searches_have_a_memory_budget_too():
    capacity = Capacity(Settings(threads=16, memory_mb=400, max_wait_s=1))
    with capacity.admit(40 << 20, search=True), pytest.raises(UnavailableError), capacity.admit(40 << 20, search=True):
        pass
    assert capacity.alone()


def test_workers_take_turns_at_large_jobs_while_small_ones_pass(tmp_path):
    first, second = (Capacity(Settings(memory_mb=800, max_wait_s=1, threads=2, workers=2)) for _ in range(2))
    first.workers_folder = second.workers_folder = tmp_path
    with first.admit(500 << 20):
        with second.admit(90 << 20), second.admit(1 << 20, search=True):
            pass
        with pytest.raises(UnavailableError, match="busy"), second.admit(500 << 20):
            pass
    with second.admit(800 << 20):
        assert second.alone()


def test_heavy_work_waits_for_memory_while_searches_pass():
    capacity, refusals = Capacity(Settings(memory_mb=100, max_wait_s=1, threads=4)), []

    def second():
        with pytest.raises(UnavailableError) as refusal, capacity.admit(60 << 20):
            pass
        refusals.append(str(refusal.value))

    with capacity.admit(60 << 20):
        (waiting := threading.Thread(target=second)).start()
        with capacity.admit(1 << 20, search=True):
            assert waiting.is_alive()
        waiting.join()
    with capacity.admit(100 << 20):
        assert refusals == ["The service is busy. Try again in a few seconds."]


def test_the_search_key_has_a_rate_for_each_client(served):
    def call(client, path=None):
        headers = {"Authorization": f"Bearer {SEARCH_KEY}", "X-Forwarded-For": client}
        if path:
            return served.http.get(path, headers=headers)
        return served.http.post("/v1/search", files={"image": query("cells")}, headers=headers)

    # A client may write what it likes before the address that its proxy adds.
    answers = [call(f"198.51.100.{n}, 203.0.113.1") for n in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 1 <= int(answers[2].headers["retry-after"]) <= 30
    assert all(call("203.0.113.1", "/v1/samples/1/thumbnail").is_success for _ in range(20))
    assert call("203.0.113.2").is_success


def test_a_rate_refills_groups_ipv6_and_forgets_the_oldest(monkeypatch):
    monkeypatch.setattr(rates, "MOST_CLIENTS", 2)
    now = 0
    limit = rates.RateLimit(1, lambda: now)
    assert [limit.take(host) for host in ("2001:db8::1", "2001:db8::2", "192.0.2.1")] == [0, 60, 0]
    now = 45
    assert limit.take("::ffff:192.0.2.1") == 15
    assert [limit.take(host) for host in ("192.0.2.2", "2001:db8::1")] == [0, 0]
    now = 105
    assert limit.take("192.0.2.2") == 0
    assert [rates.RateLimit(0).take("192.0.2.1") for _ in range(3)] == [0, 0, 0]


def test_every_call_refuses_an_unknown_query_parameter(served):
    http = served.http
    for path, methods in http.get("/openapi.json").json()["paths"].items():
        for method in methods if path.startswith("/v1/") else ():
            answer = http.request(method, re.sub(r"\{\w+\}", "1", path), params={"tgas": "a"})
            assert (answer.status_code, "no query parameter `tgas`" in answer.text) == (422, True), path
    assert "`tags`" in http.get("/v1/samples?tag=a").json()["detail"]
    assert "form fields" in http.post("/v1/search?tags=a", files={"image": query("cells")}).json()["detail"]
    assert http.get("/?utm_source=mail").is_success


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(served):
    assert served.http.get("/static/app.js").headers["content-type"].startswith("text/javascript")


def test_the_catch_up_finds_later_samples_and_tries_a_broken_one_once():
    stopping, tried = threading.Event(), []
    looks = iter([[1, 2], UnavailableError("busy"), [1], [1, 3]])

    def outdated():
        if isinstance(look := next(looks), Exception):
            raise look
        return look

    def reindex(sample_id):
        tried.append(sample_id)
        if sample_id == 1:
            raise InvalidInputError("damaged")
        if sample_id == 3:
            stopping.set()

    catch_up(SimpleNamespace(outdated=outdated, reindex=reindex, capacity=Capacity(Settings())), stopping, 0)
    assert tried == [1, 2, 3]


def test_damage_is_named_over_http(served):
    """Last, as it ruins the catalogue."""
    database = served.catalogue.database
    with closing(sqlite3.connect(database.path, isolation_level=None)) as connection:
        connection.executescript(
            "PRAGMA writable_schema=ON; UPDATE sqlite_master SET rootpage = 999999 WHERE name = 'samples';"
            "PRAGMA schema_version=9999"
        )
    for path in ("/healthz", "/v1/samples"):
        answer = served.http.get(path)
        assert (answer.status_code, "catalogue.db is damaged" in answer.text) == (503, True)
