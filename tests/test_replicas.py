"""Several servers on one real PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import stress
from anylight import Catalogue, Settings
from anylight.methods.network import Network
from anylight.store import pgvector_index
from servers import Postgres, Service
from shots import MATERIALS, exemplar, query, until


def best(service, kind):
    return (
        service.client.post("/v1/search", files={"image": query(kind)}).raise_for_status().json()["matches"][0]["label"]
    )


def test_replicas_share_writes_and_outlive_each_other_and_the_database(postgres):
    url = postgres.new_database()
    starting = [Service("--database-url", url) for _ in range(2)]
    with starting[0] as doomed, starting[1] as survivor:
        acknowledged = {}
        stress.ingest_until_killed(doomed, acknowledged, 1.5)
        assert acknowledged
        stress.check_whole(Settings.load(database_url=url), acknowledged)
        with Catalogue(settings=Settings.load(database_url=url)) as third:
            third.add_exemplar(exemplar("weave"), "weave")
        assert best(survivor, "weave") == "weave"

        postgres.stop()
        try:
            refused = survivor.client.post("/v1/search", files={"image": query("weave")})
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
            assert survivor.client.get("/healthz").status_code == 503
        finally:
            postgres.start()
        assert best(survivor, "weave") == "weave"


def test_searches_can_go_to_a_streaming_replica(postgres):
    url = postgres.new_database()
    with Postgres(postgres) as standby:
        settings = Settings.load(database_url=url, read_database_url=standby.url(url.rsplit("/")[-1]))
        with Catalogue(settings=settings) as catalogue:
            catalogue.add_exemplar(exemplar("cells"), "cells")
            until(lambda: catalogue.search(query("cells")).matches)  # the replica has caught up
            postgres.stop()
            try:
                assert catalogue.search(query("cells")).matches[0].label == "cells"
            finally:
                postgres.start()


def test_a_catalogue_moves_without_being_described_again(postgres, stocked, cli, monkeypatch):
    url = postgres.new_database()
    with monkeypatch.context() as patch:
        patch.setattr(Network, "begin", None)
        assert cli("move", "--data", stocked.settings.data, "--database-url", url)[0] == 0
    with Catalogue(settings=Settings.load(database_url=url)) as moved:
        assert moved.samples() == stocked.samples()
        for method in moved.methods:
            assert moved.search(query("ribs"), method=method) == stocked.search(query("ribs"), method=method)
        assert moved.add_exemplar(query("ribs"), "new").id == len(MATERIALS) + 1
    code, _, errors = cli("move", "--data", stocked.settings.data, "--database-url", url)
    assert (code, "holds samples already" in errors) == (1, True)


@pytest.mark.parametrize("exact_up_to", [0, 300])
def test_tag_filters_reach_past_the_first_graph_scan(postgres, monkeypatch, exact_up_to):
    monkeypatch.setattr(pgvector_index, "EXACT_UP_TO", exact_up_to)
    url = (
        postgres.new_database() + "?options=-c%20enable_sort%3Doff"
    )  # so that even this small table is searched by HNSW
    with Catalogue(settings=Settings.load(database_url=url)) as catalogue, ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda tilt: catalogue.add_exemplar(query("cells", tilt)), range(0, 160, 10)))
        catalogue.add_exemplar(exemplar("weave"), "weave", tags=["rare"])
        assert [match.label for match in catalogue.search(query("cells"), tags=["rare"]).matches] == ["weave"]
