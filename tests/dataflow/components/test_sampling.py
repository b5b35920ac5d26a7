import pytest

from tests.support.flows import Flow


def sampled(kind, value, seed, batch_rows):
    flow = Flow(batch_rows=batch_rows)
    numbers = flow.rows({"n": "I4"}, [(n,) for n in range(1000)])
    component = flow.component(kind, SamplingValue=value, SamplingSeed=seed)
    input = component.input(numbers, ["n"])
    for name in ("chosen", "others"):
        output = component.output(synchronous=input if kind == "PctSampling" else None, Selected=name == "chosen")
        if kind == "RowSampling":
            output.column("n", "I4", InputColumnLineageID=numbers["n"])
        flow.collect(output, name)
    result = flow.run()
    assert sorted(result.rows("chosen") + result.rows("others")) == [(n,) for n in range(1000)]
    return result.rows("chosen")


@pytest.mark.parametrize(
    ("kind", "value", "sizes"), [("PctSampling", 30, range(240, 360)), ("RowSampling", 300, [300])]
)
def test_a_seed_fixes_the_sample_whatever_the_batches(kind, value, sizes):
    sample = sampled(kind, value, 7, 70)
    assert len(sample) in sizes
    assert sample == sampled(kind, value, 7, 999) != sampled(kind, value, 8, 70)
    assert sampled(kind, value, 0, 999) != sampled(kind, value, 0, 999)


def test_a_sample_larger_than_the_input_is_all_of_it():
    assert len(sampled("RowSampling", 5000, 1, 400)) == 1000
