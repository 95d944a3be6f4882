import numpy as np
import pytest

import ptxrt


def lower_factor(*batch, n=6, dtype="f8"):
    """Small whole numbers, with powers of two on the diagonal."""
    random = np.random.default_rng([n, *batch])
    return (np.tril(random.integers(-2, 3, (*batch, n, n)), -1) + 4 * np.eye(n)).astype(dtype)


def integers(*shape, dtype="f8"):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


def with_nan_above(matrix):
    return np.where(np.tri(matrix.shape[-1], dtype=bool), matrix, np.nan).astype(matrix.dtype)


def assert_close(actual, expected):
    atol = 100 * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol, strict=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("batch", [(), (2, 3), (0,)])
def test_cholesky_reads_one_triangle(context, dtype, batch):
    lower = lower_factor(*batch, dtype=dtype)
    a = with_nan_above(lower @ lower.mT)
    before = a.copy()
    assert_close(ptxrt.cholesky(a), lower)
    assert_close(ptxrt.cholesky(a.mT, upper=True), lower.mT)
    np.testing.assert_array_equal(a, before)


def test_a_matrix_without_a_factor_is_named(context):
    a = np.stack([np.eye(3), np.diag([1.0, -1, 1])])
    with pytest.raises(ptxrt.NotPositiveDefiniteError, match=r"matrix \(1,\) .* pivot 2") as caught:
        ptxrt.cholesky(a)
    assert (caught.value.index, caught.value.pivot) == ((1,), 2)
    with pytest.raises(ptxrt.NotPositiveDefiniteError, match="the matrix is not"):
        ptxrt.cholesky(a[1])
    factor, info = ptxrt.cholesky_ex(a)
    assert info.tolist() == [0, 2]
    assert_close(factor[0], np.eye(3))


@pytest.mark.parametrize(
    ("batch", "shape"), [((), (6,)), ((), (2, 6, 3)), ((2,), (6, 3)), ((2, 1), (3, 6, 1))]
)
def test_cholesky_solve_broadcasts(context, batch, shape):
    lower, b = lower_factor(*batch), integers(*shape)
    expected = np.linalg.solve(lower @ lower.mT, b)
    assert_close(ptxrt.cholesky_solve(b, with_nan_above(lower)), expected)
    assert_close(ptxrt.cholesky_solve(b, with_nan_above(lower).mT, upper=True), expected)


def test_cholesky_inverse_fills_both_triangles(context):
    lower = lower_factor(2)
    expected = np.linalg.inv(lower @ lower.mT)
    assert_close(ptxrt.cholesky_inverse(with_nan_above(lower)), expected)
    assert_close(ptxrt.cholesky_inverse(lower.mT, upper=True), expected)


@pytest.mark.parametrize("layout", [np.ascontiguousarray, lambda a: a.mT.copy().mT])
@pytest.mark.parametrize("unit", [False, True])
@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize("upper", [False, True])
def test_solve_triangular(context, upper, left, unit, layout):
    lower = lower_factor(2)
    given, meant = with_nan_above(lower), lower - 3 * unit * np.eye(6)
    if upper:
        given, meant = given.mT, meant.mT
    x = integers(2, 6, 3) if left else integers(2, 3, 6)
    b = meant @ x if left else x @ meant
    assert_close(
        ptxrt.solve_triangular(layout(given), b, upper=upper, left=left, unitriangular=unit), x
    )


def test_buffers_answer_in_kind(context):
    lower, x = lower_factor(), integers(6, 2)
    a = lower @ lower.T
    factor = ptxrt.cholesky(context.upload(a))
    assert_close(ptxrt.cholesky_solve(context.upload(a @ x), factor).download(), x)


def test_lapack_works_in_place(context):
    lapack, lower = ptxrt.Lapack(context), lower_factor(2)
    a, logs = np.full((2, 6, 6), 7.0), np.empty(2)
    lapack.syrk(lower, a)
    lapack.potrf(a, log_determinants=logs)
    assert_close(a, lower + np.triu(np.full((6, 6), 7.0), 1))
    assert_close(logs, np.full(2, 12 * np.log(4)))

    x = integers(6, 3)
    b = lower[0].T @ x
    lapack.trsm(a[0], b, upper=False, transpose=True, alpha=2)
    assert_close(b, 2 * x)


def test_posv_mixed_refines_to_double_precision(context):
    lower, x = lower_factor(), integers(6, 2) / 3
    a = lower @ lower.T
    b = np.asfortranarray(a @ x)
    result = ptxrt.Lapack(context).posv_mixed(a, b)
    assert result.refined
    assert_close(b, x)


def test_bad_operands_say_why(emulator, monkeypatch):
    monkeypatch.setenv("PTXRT_DEVICE", "emulator")
    a, lapack = np.eye(3), ptxrt.Lapack(emulator)
    for action, message in [
        (lambda: ptxrt.cholesky(a[:2]), r"must be square, but got \(2, 3\)"),
        (lambda: ptxrt.cholesky(a[0]), "two dimensions or more"),
        (lambda: ptxrt.cholesky(a.astype("c8")), "got complex64"),
        (lambda: ptxrt.cholesky_solve(a[:2], a), "same order"),
        (lambda: ptxrt.solve_triangular(a, a[:, :2], upper=True, left=False), "same order"),
        (lambda: lapack.potrf(a, other="clear"), "one of keep, zero, mirror"),
        (lambda: lapack.potrf(a, failed_pivots=np.zeros(1)), "must be 1 contiguous int32"),
        (lambda: lapack.potrs(a, np.ones((2, 1))), "must be 2 x 2"),
        (lambda: lapack.posv_mixed(a.astype("f4"), a.astype("f4")), "takes float64"),
    ]:
        with pytest.raises(ptxrt.UsageError, match=message):
            action()
