import pytest

from tests.support.flows import Flow
from tests.support.flows_database import run_on


@pytest.fixture
def match(database):
    database.execute("CREATE TABLE clean (id int, name nvarchar(30), land int)")
    database.execute(
        "INSERT clean VALUES (1, 'Jon Smith', 1), (2, 'Joan Smith', 1), (3, 'Mary Major', 1), (4, 'Mary Major', 2)"
    )

    def match(rows, **settings):
        flow = Flow()
        dirty = flow.rows({"name": "WSTR,30", "land": "I4"}, rows)
        component = flow.component(
            "FuzzyLookup", connection="db", ReferenceTableName="[dbo].[clean]", Delimiters=" ,.", **settings
        )
        input = component.input(dirty)
        input.column("name", JoinToReferenceColumn="name", JoinType=2, FuzzyComparisonFlags=1, MinSimilarity="0")
        input.column("land", JoinToReferenceColumn="land", JoinType=1)
        output = component.output()
        output.column("name", "WSTR,30", SourceInputColumnLineageID=dirty["name"], ColumnType=0)
        output.column("id", "I4", CopyFromReferenceColumn="id", ColumnType=0)
        output.column("_Similarity", "R4", ColumnType=1)
        output.column("_Confidence", "R4", ColumnType=2)
        output.column("_Similarity_name", "R4", SourceInputColumnLineageID=dirty["name"], ColumnType=3)
        flow.collect(output)
        return run_on(database, flow).rows()

    return match


def test_each_row_gets_its_closest_match_among_the_exact_ones(match):
    rows = [("JON SMITH", 1), ("Major, Mary", 2), ("Mery Major", 1), ("Zzz", 1), (None, 1), ("Jon Smith", 9)]
    found = match(rows, MinSimilarity="0.5")
    assert [(name, id) for name, id, *_ in found] == [
        (row[0], id) for row, id in zip(rows, [1, 4, 3, None, None, None], strict=True)
    ]
    assert [round(row[2], 2) for row in found] == [round(row[4], 2) for row in found] == [1, 0.99, 0.9, 0, 0, 0]
    assert found[0][3] == 1


def test_close_rivals_share_the_confidence(match):
    first, second = match([("Jon Smit", 1)], MaxOutputMatchesPerInput=2, MinSimilarity="0.5")
    assert (first[1], second[1]) == (1, 2)
    assert first[3] > second[3] > 0 and first[3] + second[3] == pytest.approx(1)


def test_repeated_rows_each_get_their_match_and_equal_matches_share_the_confidence(database, match):
    database.execute("INSERT clean VALUES (5, 'JON SMITH', 1)")
    found = match([("jon smith", 1), ("Mery Major", 1)] * 2)
    assert [(id, round(confidence, 2)) for _, id, _, confidence, _ in found] == [(1, 0.5), (3, 1)] * 2
