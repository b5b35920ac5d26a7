"""Two warehouse loads with many lookups, on made-up rows."""

import shutil
from datetime import date
from decimal import Decimal

import pytest

from ssisdb.dtsx.load import load_project
from tests.corpus.tables import components, pick, records, sample_rows, saved_columns
from tests.support.packages import connection_id, oledb, project_folder

pytestmark = pytest.mark.slow

# The repository lacks the two project connections, which its packages know by these ids.
RIDE_CONNECTIONS = {
    "Uber_DWH": "{0E59CA9D-F5D1-4F57-B9DE-4B141017812D}",
    "Uber": "{5EEA5628-0FB0-4A0C-9C90-21B8ED84DA36}",
}
BENCHMARKS = ("bbh", "gpqa", "ifeval", "math", "mmlu_pro", "musr")


def seed(database, table, columns, count, **given):
    database.create(table, columns)
    rows = sample_rows(columns, count, **given)
    database.insert(table, columns, rows)
    return records(columns, rows)


@pytest.fixture
def rides(corpus, lab, tmp_path):
    connections = [oledb(f"LocalHost.{name}", f"Data Source=.;Initial Catalog={name}") for name in RIDE_CONNECTIONS]
    folder = project_folder(tmp_path, "Unused", {}, connections)
    folder.unlink()
    for name, id in RIDE_CONNECTIONS.items():
        file = tmp_path / f"LocalHost.{name}.conmgr"
        file.write_text(file.read_text().replace(connection_id(file.stem), id))
    for file in (corpus / "elmogyy__uber-data-warehouse/ssis").iterdir():
        shutil.copyfile(file, tmp_path / file.name)
    lab.deploy(tmp_path)
    project = load_project(tmp_path)
    lab.create_tables(project, identity=lambda table, _: f"{table.partition('_')[2]}_key")
    return lambda name: saved_columns(components(project.packages[f"{name}_v001.dtsx"], "OLEDBSource")[0])


def test_trips_get_the_keys_of_their_dimensions(lab, rides):
    source, warehouse = lab.database("Uber"), lab.database("Uber_DWH")
    personal = {name: rides("dim_rider")[name] for name in ("user_id", "name", "email", "phone", "city", "date_joined")}
    users = seed(source, "silver.users", personal, 3, user_id=[1, 2, 3])
    drivers = seed(
        source, "silver.drivers", rides("dim_driver"), 2, driver_id=[11, 12], user_id=[2, 9], is_active=[1, 0]
    )
    seed(source, "silver.riders", rides("dim_rider"), 2, rider_id=[21, 22], user_id=[1, 2])
    places = seed(source, "silver.locations", rides("dim_location"), 3, location_id=[31, 32, 33])
    keys = {
        "rider_id": [22, 21],
        "driver_id": [11, 12],
        "pickup_location_id": [33, 31],
        "dropoff_location_id": [32, 31],
    }
    words = {"status": ["done", "lost"], "payment_method": ["cash"] * 2}
    when = {"trip_date": [date(2024, 2, 29)] * 2, "trip_hour": [0, 23]}
    trips = seed(source, "silver.trips", rides("fact_trip"), 2, trip_id=[1, 2], **keys, **words, **when)
    warehouse.execute(
        "CREATE TABLE dim_date (date_key int, full_date date); INSERT dim_date VALUES (20240229, '20240229')",
        "CREATE TABLE dim_time (time_key int, hour_24 int); INSERT dim_time VALUES (1, 0), (24, 23)",
        "CREATE TABLE dim_status (status_key int, status_value varchar(20))",
        "INSERT dim_status VALUES (1, 'lost'), (2, 'done')",
        "CREATE TABLE dim_payment_method (payment_method_key int, payment_method_value varchar(20))",
        "INSERT dim_payment_method VALUES (5, 'cash')",
    )

    # RESEED 0 numbers from 0 in a new table and from 1 afterwards.
    for package in ("dim_driver", "dim_rider", "dim_location") * 2 + ("fact_trip",):
        lab.run(f"{package}_v001")

    found = warehouse.select("dbo.dim_driver", ["driver_key", "driver_id", "rating", "is_active", "name"])
    assert found == [(1, 11, Decimal(drivers[0]["rating"]), True, users[1]["name"]), (2, 12, None, False, None)]
    assert warehouse.select("dbo.dim_location", names := ["location_id", *places[0]]) == pick(places, names)
    measures = ["trip_id", "distance_km", "duration_mins", "total_fare", "base_fare", "surge_multiplier"]
    assert warehouse.select("dbo.fact_trip", measures) == pick(trips, measures)
    names = ["trip", "rider", "driver", "pickup_location", "dropoff_location", "trip_date", "trip_hour", "status"]
    assert warehouse.select("dbo.fact_trip", [f"{name}_key" for name in (*names, "payment_method")]) == [
        (1, 2, 1, 3, 2, 20240229, 1, 2, 5),
        (2, 1, 2, 1, 1, 20240229, 24, 1, 5),
    ]


def test_benchmark_results_are_joined_to_five_dimensions(corpus, lab):
    folder = corpus / "ENSIAS-BI-A-Projects__llms-evaluation-msbi/ETL_SSIS_LLMs"
    lab.deploy(folder)
    lab.create_tables(
        load_project(folder), identity=lambda table, columns: table != "dbo.source" and next(iter(columns))
    )
    source, warehouse = lab.database("LLM_Staging"), lab.database("LLMs_DW")
    columns = source.tables["dbo.source"]
    given = {f"nom_evaluation_{name}": [name] * 21 for name in BENCHMARKS}
    rows = sample_rows(columns, 21, **given)[:-1]  # A lookup without a cache matches no NULL.
    source.insert("dbo.source", columns, rows)
    models = records(columns, rows)

    lab.run("Package")

    joins = """JOIN Dim_Modele m ON m.Modele_SK = f.Modele_SK JOIN Dim_Date d ON d.Date_SK = f.Date_SK
        JOIN Dim_Metadonnees l ON l.Metadonnees_SK = f.Metadonnees_SK
        JOIN Dim_Caracteristiques c ON c.Caracteristiques_SK = f.Caracteristiques_SK"""
    described = "m.identifiant, d.FullDate, l.licence_hub, c.caracteristique_est_moe"
    names = ["identifiant", "date_soumission", "licence_hub", "caracteristique_est_moe"]
    found = warehouse.rows(f"SELECT {described}, f.score_moyen_modele FROM Fact_ModeleAggregate f {joins}")
    assert sorted(found) == sorted(pick(models, [*names, "score_moyen_modele"]))
    found = warehouse.rows(f"""SELECT {described}, b.nom_benchmark, f.benchmark_value FROM Fact_ResultatsBenchmark f
        {joins} JOIN Dim_Benchmark b ON b.Benchmark_SK = f.Benchmark_SK""")
    results = (pick(models, [*names, f"nom_evaluation_{name}", f"valeur_evaluation_{name}"]) for name in BENCHMARKS)
    assert sorted(found) == sorted(row for rows in results for row in rows)
