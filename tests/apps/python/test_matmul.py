import itertools

import numpy as np
import pytest

import ptxrt


def integers(*shape, dtype="f4"):
    """Small whole numbers, whose products are exact."""
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5, 7), (7, 3)),
        ((1, 7), (7, 1)),
        ((7,), (7,)),
        ((5, 7), (7,)),
        ((7,), (2, 7, 3)),
        ((2, 5, 7), (7, 3)),
        ((5, 7), (2, 7, 3)),
        ((2, 1, 5, 7), (3, 7, 3)),
        ((5, 0), (0, 3)),
        ((0, 5, 7), (1, 7, 3)),
    ],
)
def test_shapes_follow_numpy(context, dtype, left, right):
    a, b = integers(*left, dtype=dtype), integers(*right, dtype=dtype)
    np.testing.assert_array_equal(ptxrt.matmul(a, b), a @ b, strict=True)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:, :6, :6],
        lambda x: x[:, :6, :6].mT,
        lambda x: x[::2, 1:7, 3:9],
        lambda x: x[:, ::2, ::2],
        lambda x: x[:, 5::-1, :6],
        lambda x: x.swapaxes(0, 1)[:4, :4, :4],
        lambda x: np.broadcast_to(x[0, 0], (12, 12)),
    ],
)
def test_any_strides_work(context, view):
    a = view(integers(4, 12, 12))
    np.testing.assert_array_equal(ptxrt.matmul(a, a), a @ a)


def test_buffers_answer_in_kind(context):
    a, b = integers(2, 5, 7), integers(7, 3)
    product = ptxrt.matmul(context.upload(a), context.upload(b))
    np.testing.assert_array_equal(product.download(), a @ b)


@pytest.mark.parametrize(
    ("left", "right"), [((2, 5, 7), (2, 7, 3)), ((5, 7), (2, 7, 3)), ((5, 7), (7,)), ((7,), (7,))]
)
def test_out_gets_the_product(context, left, right):
    a, b = integers(*left), integers(*right)
    for out in (np.empty_like(a @ b), np.empty_like(a @ b, order="F")):
        assert ptxrt.matmul(a, b, out=out) is out
        np.testing.assert_array_equal(out, a @ b)
    if out.ndim:
        buffer = context.empty(out.shape, "f4")
        ptxrt.matmul(context.upload(a), context.upload(b), out=buffer)
        np.testing.assert_array_equal(buffer.download(), a @ b)


def test_out_may_be_an_operand_but_must_suit_the_product(context):
    a = integers(4, 4)
    expected = a @ a
    np.testing.assert_array_equal(ptxrt.matmul(a, a, out=a), expected)
    for out in (np.empty((2, 4, 4), "f4"), np.empty((4, 3), "f4"), np.empty((4, 4))):
        with pytest.raises(ptxrt.UsageError, match=r"but the product has \(4, 4\) and float32"):
            ptxrt.matmul(a, a, out=out)
    with pytest.raises(ptxrt.UsageError, match="arrays of one library"):
        ptxrt.matmul(a, a, out=context.upload(a))


def test_blas_accumulates_into_a_view(context):
    a, b, whole = integers(5, 7), integers(7, 3), integers(5, 6)
    expected = whole.copy()
    expected[:, 1:4] = 2 * a @ b - whole[:, 1:4]
    ptxrt.Blas(context, kernel="fma").matmul(a, b, whole[:, 1:4], alpha=2, beta=-1)
    np.testing.assert_array_equal(whole, expected)


def test_an_allocator_lends_the_workspace(context):
    sizes = []

    def allocate(count):
        sizes.append(count)
        return context.empty(count, "u1")

    a, b, out = integers(16, 64), integers(64, 16), np.empty((16, 16), "f4")
    ptxrt.Blas(context, variant={"KERNEL": "split_mma"}, allocator=allocate).matmul(a, b, out)
    np.testing.assert_array_equal(out, a @ b)
    assert len(sizes) == 1


def test_plans_are_kept_apart_by_shape_batch_and_type(emulator):
    blas = ptxrt.Blas(emulator, allocator=lambda count: emulator.empty(count, "u1"))
    for _ in range(2):
        for batch, dtype, is_transposed in itertools.product([(), (2,)], ["f4", "f8"], [0, 1]):
            a = integers(*batch, 3, 3).astype(dtype)
            b, out = a.swapaxes(-1, -2) if is_transposed else a, np.empty_like(a)
            blas.matmul(a, b, out)
            np.testing.assert_array_equal(out, a @ b)


def test_blas_tunes(context):
    blas = ptxrt.Blas(context, kernel="fma")
    report = blas.tune(8, 8, 8, dtype="f8", max_trials=1, repeats=1)
    assert blas.tuning.winners[0].variant == report.winner.variant


def test_bad_operands_say_why(emulator, monkeypatch):
    monkeypatch.setenv("PTXRT_DEVICE", "emulator")
    a, blas = integers(3, 3), ptxrt.Blas(emulator)
    for action, message in [
        (lambda: ptxrt.matmul(a, integers(4, 3)), r"columns .* \(3, 3\) and \(4, 3\)"),
        (lambda: ptxrt.matmul(a, a.astype("f8")), "got float32 and float64"),
        (lambda: ptxrt.matmul(a.astype("i4"), a.astype("i4")), "got int32"),
        (lambda: ptxrt.matmul(integers(2, 3, 3), integers(3, 3, 3)), "must broadcast"),
        (lambda: ptxrt.matmul(a, emulator.upload(a)), "got NumPy and ptxrt"),
        (lambda: blas.matmul(a, a, integers(3, 4)), r"cannot have shape \(3, 4\)"),
        (lambda: blas.matmul(a, a, integers(3, 3).T), "out .* needs contiguous rows"),
        (lambda: blas.matmul(integers(2, 3, 3), a, integers(3, 3)), "does not broadcast"),
        (lambda: blas.matmul(a, a, a), "overlap"),
    ]:
        with pytest.raises(ptxrt.UsageError, match=message):
            action()
    with pytest.raises(TypeError, match="not a list"):
        ptxrt.matmul([[1.0]], a)
