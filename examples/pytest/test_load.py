"""A test of an SSIS package. Installing ssisdb gives pytest the fixture; run `pytest examples/pytest`."""

from pathlib import Path

PROJECT = Path(__file__).parent.parent / "ExpeditionDenali"


def test_the_load_finds_the_camp_and_works_out_the_rations(ssisdb, tmp_path):
    ssisdb.map_path(r"C:\ExpeditionDenali", tmp_path)
    ssisdb.deploy(PROJECT, "EDW")  # or the path of an .ispac
    ssisdb.sql(PROJECT / "setup.sql")
    ssisdb.sql("INSERT ExpeditionDenali.dbo.Camp VALUES (5, N'Summit', 6190, 0, 26.1)")
    (tmp_path / "Ascents.csv").write_bytes(b"Team,Camp,Arrived,Climbers\r\nRaven,Summit,2024-05-27,4\r\n")

    ssisdb.run("EDW/ExpeditionDenali/5-Load.dtsx")

    assert ssisdb.sql("SELECT Team, CampId, Rations FROM ExpeditionDenali.dbo.Ascent") == [("Raven", 5, 12)]
