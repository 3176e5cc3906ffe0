"""Load, kills, stalls and huge uploads against a service on loopback: python benchmarks/stress.py [--quick]

Every loop is bounded. It fails if a promise of docs/operations.md is broken.
"""

import io
import itertools
import random
import socket
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

from anylight import Catalogue, Settings
from anylight.imaging.colour import encode, to_image
from anylight.surface.camera import studio
from anylight.surface.generate import generate
from anylight.surface.lights import Light
from servers import Service

numbers = itertools.count()


@cache
def pixels(seed):
    return studio(generate(seed, 128), Light(30, 50), np.random.default_rng(seed))


def picture(number):
    """Distinct bytes for every number: decoders pass over what follows the picture."""
    return encode(pixels(number % 24), "JPEG") + str(number).encode()


def add(client, acknowledged):
    number = next(numbers)
    response = client.post("/v1/exemplars", files={"image": picture(number)}, data={"label": number, "tags": "load"})
    if response.is_success:
        acknowledged[response.json()["id"]] = number
    return response


def check_whole(settings, acknowledged):
    """Every acknowledged sample is there, and every sample that is there is whole."""
    with Catalogue(settings=settings) as catalogue:
        stored = catalogue.sample_ids()
        assert set(acknowledged) <= set(stored), "an acknowledged sample was lost"
        assert catalogue.materials().total == len(stored), "a class has no sample"
        for number in stored:
            sample = catalogue.sample(number)
            with catalogue.original(number) as file:
                assert file.read() == picture(int(sample.label))
            assert sample.tags == ["load"]
            assert catalogue.thumbnail(number)
            for method in catalogue.methods:
                catalogue.similar(number, method=method)  # raises without that method's vectors
    return len(stored)


def mixed(seconds):
    with tempfile.TemporaryDirectory() as folder:
        alive, deleted, statuses = {}, set(), Counter()
        with Service("--data", folder, "--workers", 2, "--max-top-k", 10_000) as service:
            end = time.monotonic() + seconds

            def client(seed):
                rng, mine = random.Random(seed), {}
                with httpx.Client(base_url=service.url, timeout=120, headers={"Connection": "close"}) as http:
                    while time.monotonic() < end:
                        if (roll := rng.random()) < 0.35:
                            response = add(http, mine)
                        elif roll < 0.5 and mine:
                            if (
                                response := http.delete(f"/v1/samples/{(chosen := rng.choice(list(mine)))}")
                            ).is_success:
                                deleted.add(chosen)
                                del mine[chosen]
                        else:
                            gone = set(deleted)
                            response = http.post("/v1/search", files={"image": picture(rng.randrange(24))})
                            assert not gone & {m["sample_id"] for m in response.json().get("matches", [])}, (
                                "a deleted sample came back"
                            )
                        statuses[response.status_code] += 1
                alive.update(mine)

            with ThreadPoolExecutor(16) as pool:
                list(pool.map(client, range(16)))
            assert set(statuses) <= {200, 201, 204, 503}, statuses
            for _ in range(12):  # new connections, so that both workers answer
                everything = httpx.post(
                    f"{service.url}/v1/search", files={"image": picture(0)}, data={"top_k": 10_000}, timeout=60
                )
                assert {match["sample_id"] for match in everything.json()["matches"]} == set(alive)
        assert check_whole(Settings(data=Path(folder)), alive) == len(alive)
    print(
        f"16 clients, 2 workers, {seconds} s: {dict(statuses)}; each index then held exactly the {len(alive)} samples"
    )


def ingest_until_killed(service, acknowledged, seconds):
    def client(_):
        with suppress(httpx.TransportError):
            for _ in range(1000):
                add(service.client, acknowledged)

    with ThreadPoolExecutor(4) as pool:
        add(service.client, acknowledged).raise_for_status()  # however slow the machine, one sample is in
        clients = pool.map(client, range(4))
        time.sleep(seconds)
        service.kill()
        list(clients)


def kills(count):
    rng, acknowledged = random.Random(0), {}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(count):
            with Service("--data", folder) as service:
                ingest_until_killed(service, acknowledged, rng.uniform(0.1, 0.9))
        stored = check_whole(Settings(data=Path(folder)), acknowledged)
    print(f"{count} kills: {len(acknowledged)} acknowledged and {stored} stored, all whole")


def huge(side):
    tile = np.asarray(to_image(studio(generate(1, 500), Light(30, 50), np.random.default_rng(0))))
    image, files = Image.fromarray(np.tile(tile, (side // 500, side // 500, 1))), []
    for kind, options in (
        ("PNG", {"compress_level": 3}),
        ("JPEG", {"progressive": True, "subsampling": 0}),
        ("JPEG", {}),
    ):
        image.save(file := io.BytesIO(), kind, **options)
        files.append(file.getvalue())
    del image
    with tempfile.TemporaryDirectory() as folder, Service("--data", folder) as service, ThreadPoolExecutor(8) as pool:
        uploads = [
            pool.submit(service.client.post, "/v1/exemplars", files={"image": files[n % 3] + bytes(n)})
            for n in range(8)
        ]
        waits, peak = [], 0
        while not all(upload.done() for upload in uploads):
            waits.append(
                service.client.post("/v1/search", files={"image": picture(0)})
                .raise_for_status()
                .elapsed.total_seconds()
            )
            for _ in range(10):
                peak = max(peak, service.peak_mb("VmRSS:"))
                time.sleep(0.02)
        statuses = Counter(upload.result().status_code for upload in uploads)
        assert set(statuses) <= {201, 503}, statuses
        assert peak < 2048, peak
    print(
        f"Eight {side**2 / 1e6:.0f}-megapixel uploads: {dict(statuses)}, peak {peak} MB; "
        f"searches meanwhile took {np.median(waits) * 1e3:.0f} ms, at most {max(waits) * 1e3:.0f}"
    )


def health_while(service, futures):
    """The seconds that each call to /healthz took, until the futures were done."""
    times = []
    while not times or not all(future.done() for future in futures):
        times.append(service.client.get("/healthz").raise_for_status().elapsed.total_seconds())
        time.sleep(0.05)
    return f"/healthz took {np.median(times) * 1e3:.0f} ms, at most {max(times) * 1e3:.0f}"


def stalled(parts):
    request = httpx.Request("POST", "/", files=[("image", bytes(1_000_000))] * parts)
    body = memoryview(request.read())
    head = f"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    head += f"Content-Type: {request.headers['content-type']}\r\n\r\n"

    def stall(port):
        with socket.create_connection(("127.0.0.1", port), 120) as connection:
            connection.sendall(head.encode())
            connection.sendall(body[:-100])
            return int(connection.recv(12).split()[1])

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        service = stack.enter_context(Service("--data", folder, "--workers", 1, "--max-wait-s", 5))
        before, pool = service.peak_mb(), stack.enter_context(ThreadPoolExecutor(8))
        health = health_while(service, forms := [pool.submit(stall, service.port) for _ in range(8)])
        assert {form.result() for form in forms} == {408}
        grown = service.peak_mb() - before
        assert grown < 200, grown
    print(f"Eight stalled forms of {parts} parts of 1 MB: all timed out, and took {grown} MB; {health}")


def flood(clients):
    """Each client makes one of each kind of call, against queues that hold for two seconds."""

    def client(number):
        with httpx.Client(base_url=service.url, timeout=120, verify=False, trust_env=False) as http:
            calls = [
                lambda: add(http, {}),
                lambda: http.post("/v1/search", files={"image": picture(number)}),
                lambda: http.get("/v1/samples"),
                lambda: http.get("/v1/groups"),
                lambda: http.patch("/v1/samples/1", json={"tags": [str(number)]}),
            ]
            return [call().status_code for call in random.Random(number).sample(calls, len(calls))]

    with tempfile.TemporaryDirectory() as folder, Service("--data", folder, "--max-wait-s", 2) as service:
        for _ in range(24):
            add(service.client, {}).raise_for_status()
        with ThreadPoolExecutor(clients) as pool:
            health = health_while(service, futures := [pool.submit(client, n) for n in range(clients)])
        statuses = Counter(status for future in futures for status in future.result())
        assert set(statuses) <= {200, 201, 503}, statuses
    print(f"{clients} clients on five routes at once: {dict(statuses)}; {health}")


if __name__ == "__main__":
    quick = "--quick" in sys.argv
    mixed(6 if quick else 60)
    kills(3 if quick else 50)
    stalled(32 if quick else 256)
    flood(40 if quick else 300)
    huge(3000 if quick else 10_000)
