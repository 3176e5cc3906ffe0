"""The schema, through the tools that people feed it to."""

import importlib
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from shots import photometric, query

BIN = Path(sys.executable).parent


@pytest.fixture(scope="module")
def service(serve):
    with serve() as started:
        yield started


def run(*command, cwd):
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_operation_is_described(service):
    schema = service.client.get("/openapi.json").json()
    operations = [operation for path in schema["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    assert all(
        len(o["operationId"]) <= 16 and o["summary"] and "application/problem+json" in o["responses"]["422"]["content"]
        for o in operations
    )
    assert schema["components"]["schemas"]["SetForm"]["properties"]["images"]["items"]["format"] == "binary"


def test_a_generated_python_client_works(service, tmp_path, monkeypatch):
    run(
        "openapi-python-client",
        "generate",
        "--url",
        f"{service.url}/openapi.json",
        "--meta",
        "none",
        "--fail-on-warning",
        cwd=tmp_path,
    )
    monkeypatch.syspath_prepend(tmp_path)
    package, models, types = (importlib.import_module(f"anylight_client{name}") for name in ("", ".models", ".types"))

    def call(name, *arguments, **options):
        operation = importlib.import_module(f"anylight_client.api.{name}")
        return operation.sync_detailed(*arguments, client=package.Client(service.url, timeout=60), **options)

    def file(data):
        return types.File(io.BytesIO(data), "picture.png")

    added = call(
        "add.add_exemplar", body=models.ExemplarForm(image=file(query("ribs")), label="new", tags=["a", "b"], tilt=125)
    ).parsed
    form = models.SetForm(
        images=[file(shot.content) for shot in photometric("grains")], label="set", tilts=[0, 90, 180, 270], slants=[50]
    )
    assert call("add.add_set", body=form).parsed.fit.integrability > 0.9
    [best] = call("search.search", body=models.SearchForm(image=file(query("ribs", 80)), tags=["a"])).parsed.matches
    assert (best.sample_id, best.tags) == (added.id, ["a", "b"])
    assert call("pictures.get_thumbnail", added.id).parsed.payload.read(2) == b"\xff\xd8"
    assert call("samples.delete_sample", added.id).status_code == 204
    assert "no sample" in call("samples.get_sample", added.id).parsed.detail


def test_the_schema_gives_working_typescript_types(service, tool, tmp_path):
    (tmp_path / "openapi.json").write_text(service.client.get("/openapi.json").text)
    run(tool("openapi-typescript"), "openapi.json", "-o", "api.ts", cwd=tmp_path)
    answer = service.client.post("/v1/search", files={"image": query("cells")}).text
    (tmp_path / "use.ts").write_text(
        'import type { operations } from "./api";\n'
        f'const answer: operations["search"]["responses"][200]["content"]["application/json"] = {answer};\n'
        "export const tilt: number | null = answer.light.tilt;\n"
        "// @ts-expect-error\n"
        'export const wrong = answer.verdict === "perhaps";\n'
    )
    run(tool("tsc"), "--strict", "--noEmit", "use.ts", cwd=tmp_path)


def test_schemathesis_finds_no_fault(service, tmp_path):
    # Random bytes fit the schema of a picture, so a refusal of "valid" data is no fault here.
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    run(
        "schemathesis",
        "run",
        f"{service.url}/openapi.json",
        "--checks",
        checks,
        "--max-examples",
        "15",
        "--seed",
        "1",
        "--phases",
        "examples,coverage,fuzzing",
        cwd=tmp_path,
    )
