"""The manual names every setting, route and command, and its examples run."""

import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from anylight import Settings
from anylight.api import pictures, products, records, uploads
from anylight.cli.main import parser
from anylight.matching.calibration import MATCH
from anylight.matching.colour import ANOTHER_COLOUR
from anylight.settings import variable
from servers import Service
from shots import exemplar, photometric, query, write

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def photos(tmp_path):
    """The files that the examples name."""
    named = {"plaster.jpg": exemplar("plaster"), "query.jpg": query("plaster")}
    named |= {f"{n}.png": shot for n, shot in zip("enws", photometric("grains"), strict=True)}
    return write(named, tmp_path)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "ANYLIGHT_DATA": str(folder / "data")}
    return subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_every_setting_is_documented_with_its_default():
    table = (ROOT / "docs/operations.md").read_text()
    for setting in fields(Settings):
        fixed = isinstance(setting.default, int) and setting.name != "threads"
        assert f"| `{variable(setting.name)}` | {f'{setting.default} |' if fixed else ''}" in table


def test_every_route_and_command_is_documented():
    api, usage = (ROOT / "docs/api.md").read_text(), (ROOT / "docs/command-line.md").read_text()
    calls = re.findall(r"^\| (`[A-Z].*?) \|", api, re.MULTILINE)
    for route in (route for module in (uploads, records, pictures) for route in module.router.routes):
        [method], path = route.methods, re.sub(r"\{\w+_id\}", "{id}", route.path)
        assert any(method in call and f"{path}`" in call for call in calls), (method, path)
    for route in products.router.routes:
        assert f"{''.join(route.methods)} {route.path_format}" in (ROOT / "docs/shop.md").read_text()
    commands = re.findall(r"^    (\w+) ", parser().format_help(), re.MULTILINE)
    assert "search" in commands
    assert [command for command in commands if f"`{command}`" not in usage] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readmes_first_match(tool, tmp_path):
    tool("curl")
    [line] = [line for block in blocks("README.md", "sh") for line in block.splitlines() if "/queries/" in line]
    with Service(
        command=[sys.executable, "-m", "anylight", "demo", "--data", ".demo", "--port", "{port}"], cwd=tmp_path
    ) as demo:
        answer = run(["bash", "-c", line.replace("8000", str(demo.port))], tmp_path)
        assert answer.startswith('{"verdict":"match","matches":[{"label":"denim"')
        for path in (tmp_path / ".demo/queries").glob("*.jpg"):
            assert (
                demo.client.post("/v1/search", files={"image": path.read_bytes()}).json()["matches"][0]["label"]
                == path.stem
            )


def test_the_curl_examples(tool, photos):
    tool("curl")
    with Service("--data", photos / "data") as service:
        script = "\n".join(block for block in blocks("docs/api.md", "sh") if block.startswith("curl"))
        script = script.replace("8000", str(service.port)).replace("curl ", "curl --silent --fail-with-body ")
        assert '"verdict":"match"' in run(["bash", "-ec", script], photos)


def test_the_python_and_command_line_examples(photos):
    assert run([sys.executable, "-c", "\n".join(blocks("docs/api.md", "python"))], photos).startswith("match plaster")
    assert "query.jpg: match" in run(["bash", "-ec", blocks("docs/command-line.md", "sh")[0]], photos)


def test_the_shops_example(photos):
    (photos / "products.csv").write_text(blocks("docs/shop.md", "csv")[0])
    output = run(["bash", "-ec", blocks("docs/shop.md", "sh")[0]], photos)
    assert ("2 added" in output, "1.  Lime plaster [00123]" in output, "Gravel [" in output) == (True, True, False)
    assert "'unchanged': 2" in run([sys.executable, "-c", blocks("docs/shop.md", "python")[0]], photos)


def test_the_labs_example(photos):
    output = run([sys.executable, "-c", blocks("docs/lab.md", "python")[0]], photos).splitlines()
    assert (output[0].endswith(" mm"), output[1]) == (True, "match gravel [0, 90, 180, 270]")


def test_the_page_words_an_answer_by_the_services_thresholds():
    assert f"[{MATCH}, {ANOTHER_COLOUR}]" in (ROOT / "app/anylight/web/answer.js").read_text()
