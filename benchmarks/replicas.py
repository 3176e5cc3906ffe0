"""PostgreSQL against the embedded index, with two replicas: python benchmarks/replicas.py [CLASSES [URL]]

`initdb` must be on the PATH. URL names a database to which those classes have been moved already, which saves time.
"""

import sys

import numpy as np

import large
import stress
from anylight import Catalogue, Settings
from anylight.cli.main import main
from anylight.settings import cores
from measuring import in_turns, line, seconds, throughput
from servers import Postgres, Service


def tops(service, pictures, **fields):
    answers = (service.client.post("/v1/search", files={"image": data}, data=fields) for data in pictures)
    return np.array([answer.json()["matches"][0]["class_id"] for answer in answers])


def bytes_per_sample(postgres, folder):
    """With every method's vectors and a thumbnail, without the original."""
    url = postgres.new_database()
    main(["move", "--data", str(folder), "--database-url", url])
    with Catalogue(settings=Settings(database_url=url)) as catalogue, catalogue.database.read() as connection:
        total, graph, originals = connection.exec_driver_sql(
            "SELECT sum(pg_total_relation_size(relid)), pg_relation_size('ix_neighbours_invariant'), "
            "(SELECT sum(pg_column_size(data)) FROM chunks WHERE name = 'image0') FROM pg_stat_user_tables"
        ).one()
    print(
        f"Bytes a sample: {(total - originals) / large.DESCRIBED:.0f}, "
        f"of which the default method's graph {graph / large.DESCRIBED:.0f}"
    )


if __name__ == "__main__":
    folder, pictures = large.catalogue_of(int(sys.argv[1]) if sys.argv[1:] else 100_000), large.queries(200)
    with Postgres(memory="3GB") as postgres:
        bytes_per_sample(postgres, large.catalogue_of(large.DESCRIBED))
        url = sys.argv[2] if sys.argv[2:] else postgres.new_database()
        if not sys.argv[2:]:
            print(f"Moved in {seconds(main, ['move', '--data', str(folder), '--database-url', url]):.0f} s")
        with (
            Service("--data", folder) as embedded,
            Service("--database-url", url) as one,
            Service("--database-url", url) as other,
        ):
            line("filter", "same top class, %", "embedded, ms", "PostgreSQL, ms", "ratio")
            for name, fields in ({"none": {}} | large.FILTERS).items():
                same = 100 * (tops(embedded, pictures, **fields) == tops(one, pictures, **fields)).mean()
                here, there = in_turns([embedded, one], pictures, **fields).mean(axis=1) * 1e3
                line(name, same, here, there, there / here)
            print(f"Searches a second a core, the database's share included: {throughput(one, pictures) / cores():.0f}")
            acknowledged = {}
            added = stress.add(one.client, acknowledged).json()["class_id"]
            assert tops(other, [stress.picture(0)])[0] == added
            stress.ingest_until_killed(one, acknowledged, 5)
            for number, content in acknowledged.items():
                assert other.client.get(f"/v1/samples/{number}/images/0").content == stress.picture(content)
            print(
                f"A replica was killed under load: all {len(acknowledged)} acknowledged samples are whole on the other"
            )
