"""What the benchmarks share. The HTTP client is as light as can be, since it shares the cores with the server."""

import argparse
import http.client
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def median(work, items):
    """Of one call for each item, after one more to warm up."""
    return float(np.median([seconds(work, item) for item in items][len(items) > 1 :]))


def bodies(path, forms, **fields):
    """Requests made ready beforehand. Each form is a picture's bytes, or a mapping from fields to such."""
    files = (
        {name: ("q.jpg", data) for name, data in (f if isinstance(f, dict) else {"image": f}).items()} for f in forms
    )
    requests = [httpx.Request("POST", "/", files=each, data=fields) for each in files]
    return [(path, request.read(), {"Content-Type": request.headers["content-type"]}) for request in requests]


def times(service, requests):
    """Seconds for each, one after the other on one connection."""
    with closing(http.client.HTTPConnection("127.0.0.1", service.port)) as connection:

        def post(path, body, headers):
            connection.request("POST", path, body, headers)
            response = connection.getresponse()
            answer = response.read()
            assert response.status in (200, 201), answer

        return np.array([seconds(post, *each) for each in requests])


def search_times(service, pictures, **fields):
    return times(service, bodies("/v1/search", pictures, **fields))


def in_turns(services, pictures, **fields):
    """Seconds for each search on each service, (services, pictures). They take turns, as a machine's speed drifts."""
    blocks = [pictures[first : first + 20] for first in range(0, len(pictures), 20)]
    return np.hstack([[search_times(service, block, **fields) for service in services] for block in blocks])


def throughput(service, pictures, clients=8, **fields):
    """Searches a second. The clients draw from one list, so all are busy to the end."""
    requests = iter(bodies("/v1/search", pictures, **fields))
    with ThreadPoolExecutor(clients) as pool:
        return len(pictures) / seconds(lambda: list(pool.map(lambda _: times(service, requests), range(clients))))


def percent(values):
    return f"{100 * np.mean(list(values)):.1f}"


def line(*cells):
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def arguments(description, parts, *switches):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with suites/ and surfaces/")
    parser.add_argument("parts", nargs="*", default=list(parts), help=f"any of {', '.join(parts)}")
    for switch in switches:
        parser.add_argument(switch, action="store_true")
    return parser.parse_args()
