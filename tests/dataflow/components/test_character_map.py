import pytest

from tests.support.flows import Flow


def mapped(text, flags, **settings):
    flow = Flow()
    source = flow.rows({"s": "WSTR,9"}, [(text,), (None,)])
    component = flow.component("CharacterMap", **settings)
    input = component.input(source)
    input.column("s", writable=True, MapFlags=flags)
    output = component.output(synchronous=input)
    output.column("lower", "WSTR,9", MapFlags=256, InputColumnLineageID=source["s"])
    flow.collect(output)
    return flow.run()


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("straße", 0x200, "STRAßE"),
        ("iı", 0x1000200, "İI"),
        ("ａガ", 0x400000, "aｶﾞ"),
        ("a ｶﾞ", 0x800000, "ａ\u3000ガ"),
        ("あア", 0x100000, "ああ"),
        ("あア", 0x200000, "アア"),
        ("\u1234", 0x800, "\u3412"),
    ],
)
def test_character_map_in_place_and_into_a_copy(text, flags, expected):
    assert mapped(text, flags, localeId=1055).rows() == [(expected, text), (None, None)]


def test_mapping_between_kinds_of_chinese_is_refused_by_name():
    assert "Traditional Chinese" in mapped("a", 0x2000000).failure
