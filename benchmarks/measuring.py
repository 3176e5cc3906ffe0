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


def _bodies(pictures, fields):
    requests = [httpx.Request("POST", "/", files={"image": ("q.jpg", data)}, data=fields) for data in pictures]
    return [(request.read(), {"Content-Type": request.headers["content-type"]}) for request in requests]


def _client(service, bodies):
    with closing(http.client.HTTPConnection("127.0.0.1", service.port)) as connection:

        def search(body, headers):
            connection.request("POST", "/v1/search", body, headers)
            response = connection.getresponse()
            answer = response.read()
            assert response.status == 200, answer

        return np.array([seconds(search, *each) for each in bodies])


def search_times(service, pictures, **fields):
    return _client(service, _bodies(pictures, fields))


def throughput(service, pictures, clients=8):
    """Searches a second. The clients draw from one list, so all are busy to the end."""
    bodies = iter(_bodies(pictures, {}))
    with ThreadPoolExecutor(clients) as pool:
        return len(pictures) / seconds(lambda: list(pool.map(lambda _: _client(service, bodies), range(clients))))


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
