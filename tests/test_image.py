"""What the Dockerfile does, without Docker. It also proves that a wheel carries all that the package needs."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from servers import UNPRIVILEGED, Service
from shots import exemplar, part, query

ROOT = Path(__file__).parent.parent


@pytest.mark.skipif(
    not os.environ.get("REQUIRE_ALL_TESTS"), reason="it installs every dependency again; .ci/run runs it"
)
def test_the_images_steps_give_a_service_that_runs_offline_and_unprivileged():
    dockerfile = (ROOT / "docker/Dockerfile").read_text()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        (source := root / "source").mkdir()
        for line in re.findall(r"^COPY (?!--from)(.*) \S+$", dockerfile, re.MULTILINE):
            subprocess.run(["cp", "-r", *line.split(), source], cwd=ROOT, check=True)
        [install] = re.findall(r"^RUN (sh install.sh .*)", dockerfile, re.MULTILINE)
        # The system's Python, because a private one may be unreadable to other users.
        subprocess.run(
            install.replace(" /", f" {root}/").split(),
            cwd=source,
            env=os.environ | {"PYTHON": "/usr/bin/python3"},
            check=True,
        )
        shutil.rmtree(source)
        (root / "data").mkdir()
        os.chown(root / "data", UNPRIVILEGED.get("user", -1), -1)

        environment = {
            name: re.sub("^/", f"{root}/", value)
            for name, value in re.findall(r"^ENV (\w+)=(.*)", dockerfile, re.MULTILINE)
        }
        environment |= {"HOME": "/nonexistent"}
        health, command = (json.loads(text) for text in re.findall(r"CMD (\[.*\])", dockerfile))
        with Service("--port", "{port}", command=command, env=environment, cwd=root, **UNPRIVILEGED) as service:
            subprocess.run(health, env=environment | {"ANYLIGHT_PORT": str(service.port)}, check=True)
            assert service.client.get("/v1/samples").status_code == 401
            [key] = re.findall(r"^    (\S+)$", service.log, re.MULTILINE)
            service.client.headers["Authorization"] = f"Bearer {key}"
            service.client.post("/v1/exemplars", files={"image": part(exemplar("cells"))}).raise_for_status()
            assert (
                service.client.post("/v1/search", files={"image": query("cells")}).json()["matches"][0]["label"]
                == "cells"
            )
            assert all(
                service.client.get(path).is_success for path in ("/", "/static/app.js", "/swagger/swagger-ui.css")
            )
        assert "Traceback" not in service.log
        assert list(root.glob("opt/anylight/venv/lib/*/site-packages/anylight/evaluation/report.html"))
