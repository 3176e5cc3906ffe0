"""Settings from Python, the environment and flags."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from anylight import Catalogue, Settings
from anylight.errors import SetupError
from servers import free_port
from shots import exemplar


def test_values_may_be_given_as_text():
    settings = Settings(data="~/x", port=" 81\r", allowed_origins="https://A.example/, http://b:1", root_path="shop/")
    assert (settings.data, settings.port, settings.root_path) == (Path.home() / "x", 81, "/shop")
    assert settings.allowed_origins == ("https://a.example", "http://b:1")
    assert replace(settings, allowed_origins=list(settings.allowed_origins)) == settings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("threads", 0),
        ("threads", 1.5),
        ("threads", "many"),
        ("port", 70_000),
        ("data", ""),
        ("data", None),
        ("host", 1),
        ("search_rate", -1),
        ("allowed_origins", "shop.example"),
        ("trusted_proxies", "10.0.0/8"),
    ],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(SetupError, match=f"ANYLIGHT_{name.upper()}=.*cannot be used"):
        Settings(**{name: value})


def test_secrets_are_not_shown():
    url = "postgresql://user:hush@host/name?password=hush"
    assert "hush" not in repr(Settings(api_key="hush", search_key="hush", database_url=url, read_database_url=url))
    with pytest.raises(SetupError) as refusal:
        Settings(api_key=b"hush")
    assert "hush" not in str(refusal.value)


def test_variables_that_are_not_meant_for_this_release_are_harmless():
    assert Settings.load({"ANYLIGHT_MODEL": "/gone", "ANYLIGHT_PORT": "tcp://10.0.0.7:80"}) == Settings()


def test_workers_get_the_same_settings():
    settings = Settings(data="a b", search_rate=0, trusted_proxies=(), allowed_origins="*", api_key="k" * 16)
    assert Settings.load(settings.environment()) == settings


@pytest.mark.parametrize(
    ("cores", "flags", "workers", "threads"),
    [
        (1, "", 1, 1),
        (2, "", 2, 2),
        (16, "", 4, 4),
        (8, "--workers 2", 2, 4),
        (2, "--workers 2 --threads 2", 2, 2),
        (16, "--threads 3", 1, 3),
    ],
)
def test_workers_share_the_cores_unless_threads_are_given(cli, monkeypatch, cores, flags, workers, threads):
    started, load = [], Settings.load
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(Settings, "load", lambda **given: load({}, **{"threads": cores} | given))
    monkeypatch.setattr("uvicorn.run", lambda *_, workers, **__: started.extend([workers, load(os.environ).threads]))
    assert cli("serve", "--data", "data", "--port", free_port(), *flags.split())[0] == 0
    assert started == [workers, threads]
    if workers == 4:
        os.environ.clear()
        with Catalogue("data") as catalogue:
            catalogue.add_exemplar(exemplar("cells"))
        monkeypatch.setattr("anylight.cli.serve.MOST_INDEX_BYTES", 1000)  # enough for two copies of one sample
        assert cli("serve", "--data", "data", "--port", free_port())[0] == 0
        assert started[2:] == [2, 8]  # each would hold a copy
