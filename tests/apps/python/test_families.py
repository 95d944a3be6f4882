import gc
import weakref

import numpy as np
import pytest

import ptxrt

N = 200
FILL = ptxrt.Source("""
template <int STEP> __global__ void fill(float* out, int n) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) out[i] = STEP == 3 ? -1 : i;  // STEP=3 is wrong on purpose.
}""")


def family(context, **options):
    defaults = {
        "parameters": {"BLOCK": [32, 64], "STEP": range(1, 4)},
        "shape": lambda v, size: (-(-size[0] // v["BLOCK"]), v["BLOCK"]),
    }
    return ptxrt.KernelFamily(context, "fill<STEP>", FILL, **(defaults | options))


def test_callbacks_narrow_and_rank_the_variants(context):
    fills = family(
        context,
        conditions=["STEP < 3"],
        constraint=lambda v: v != {"BLOCK": 32, "STEP": 1},
        cost=lambda v, size: v["STEP"] / v["BLOCK"],
        jit=lambda v: {"threads_per_block": v["BLOCK"]},
    )
    assert fills.variant_count == len(fills.variants) == 3
    best = fills.best(N)
    assert (best.variant, best.selected_by) == ({"BLOCK": 64, "STEP": 1}, "cost")
    assert best.config.grid == (4, 1, 1)
    assert fills.best(N, block=32).variant["STEP"] == 2
    assert fills.best(N, values={"STEP": 2}).variant["BLOCK"] == 64
    out = context.zeros(N)
    best.launch(out, N)
    np.testing.assert_array_equal(out.download(), np.arange(N))


def test_tuning_rejects_wrong_results_and_is_saved(context, tmp_path):
    fills, out, seen = family(context), context.zeros(N), []
    report = fills.tune(
        N,
        lambda kernel: kernel.launch(out, N),
        outputs=[(out, np.arange(N))],
        repeats=2,
        progress=lambda trial, done, total: seen.append((done, total)),
    )
    assert seen == [(done, 6) for done in range(1, 7)]
    assert [t.status for t in report.trials] == ["measured"] * 4 + ["wrong_result"] * 2
    assert "<td>wrong_result</td>" in report._repr_html_()

    fills.tuning.write(tmp_path / "tuning.json")
    best = family(context, tuning=ptxrt.TuningResults.read(tmp_path / "tuning.json")).best(N)
    assert (best.variant, best.selected_by) == (report.winner.variant, "tuning")


def test_tuning_takes_numpy_arrays_on_the_emulator(emulator):
    out = np.full(N, 9, "f4")
    report = family(emulator).tune(N, lambda k: k.launch(out, N), outputs=[out], repeats=1)
    assert {t.variant["STEP"] for t in report.trials if t.status == "wrong_result"} == {3}
    assert (out == 9).all()


def test_verify_and_stop(emulator):
    out, judged = emulator.zeros(N), []

    def verify(kernel):
        judged.append(kernel.variant)
        return "too small" if kernel.variant["BLOCK"] == 32 else None

    report = family(emulator).tune(
        N, lambda k: k.launch(out, N), verify=verify, stop=lambda: len(judged) >= 4, repeats=1
    )
    assert len(judged) == 4
    assert report.winner.variant == {"BLOCK": 64, "STEP": 1}
    assert "too small" in report.trials[1].reason


def test_a_variant_that_cannot_launch_is_a_trial(emulator):
    out = emulator.zeros(N)

    def run(kernel):
        kernel.function.launch(out, N, grid=1, block=kernel.variant["BLOCK"] * 32)

    fills = family(emulator, parameters={"BLOCK": [32, 64], "STEP": [1]})
    assert [t.status for t in fills.tune(N, run).trials] == ["measured", "cannot_launch"]


@pytest.mark.parametrize("name", ["shape", "cost", "constraint", "jit"])
def test_the_error_of_a_callback_reaches_the_caller(emulator, name):
    with pytest.raises(ZeroDivisionError):
        family(emulator, **{name: lambda *_: 1 / 0}).best(N)


def test_errors_of_a_tuning_reach_the_caller(emulator):
    with pytest.raises(ZeroDivisionError):
        family(emulator).tune(N, lambda kernel: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        family(emulator, jit=lambda v: 1 / 0).tune(N, lambda kernel: None)
    with pytest.raises(TypeError, match="shape returned a float"):
        family(emulator, shape=lambda v, size: 1.5).best(N)


def test_a_family_in_a_cycle_is_collected(emulator):
    class Owner:
        def shape(self, variant, size):
            return 1, 1

    owner = Owner()
    owner.fills = family(emulator, shape=owner.shape)
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None
