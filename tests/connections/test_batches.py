import pytest

from ssisdb.connections.batches import Batch, split_at_markers, split_batches


@pytest.mark.parametrize(
    ("sql", "texts"),
    [
        ("a\nGO\nb", ["a", "b"]),
        ("a\r\n  go -- why\r\nb\r\nGo;\r\n", ["a", "b"]),
        ("a\rGO\rb", ["a", "b"]),
        ("a '\nGO\n' [\nGO\n]", ["a '\nGO\n' [\nGO\n]"]),
        ("a /* /* */\nGO\n*/ b", ["a /* /* */\nGO\n*/ b"]),
        ("a -- it's\nGO\nGOTO b", ["a -- it's", "GOTO b"]),
        ("GO\n-- nothing\nGO\n", []),
        ("/* left open", ["/* left open"]),
    ],
)
def test_go_counts_only_alone_on_a_line_of_code(sql, texts):
    assert [batch.text.strip() for batch in split_batches(sql)] == texts


def test_a_batch_knows_its_line_and_count():
    assert list(split_batches("a\nGO\nb\nc\nGO 3\nd")) == [Batch("a\n", 1), Batch("b\nc\n", 3, 3), Batch("d", 6)]


def test_a_question_mark_in_a_string_name_or_comment_is_no_marker():
    assert split_at_markers("?, '?''?', [?]]?], \"?\" /* ? */ ? -- ?") == [
        "",
        ", '?''?', [?]]?], \"?\" /* ? */ ",
        " -- ?",
    ]
