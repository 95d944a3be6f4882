import numpy as np
import pytest
from kernels import SOURCE, axpy

import ptxrt

MATRIX = np.arange(12, dtype="f4").reshape(3, 4)


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def jnp(context, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    with jax.default_device(jax.devices("cpu" if context.device.is_emulated else "gpu")[0]):
        yield jax.numpy


@pytest.mark.gpu
def test_a_launch_is_on_the_current_stream_of_cupy(gpu, cupy):
    late_copy = gpu.load(SOURCE)["late_copy"]
    x, y = cupy.asarray(np.full(32, 3, "f4")), cupy.zeros(32, "f4")
    gpu.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        late_copy.launch(x, y, grid=1, block=32)
        assert (y.get(stream=stream) == 3).all()
    axpy(gpu, 1.0, x, y, stream=stream)
    assert (y.get(stream=stream) == 6).all()


@pytest.mark.gpu
def test_cupy_shares_buffers_and_gets_its_own_kind(gpu, cupy):
    buffer = gpu.upload(MATRIX)
    a = cupy.from_dlpack(buffer)
    assert a.data.ptr == buffer.address
    product = ptxrt.matmul(a, a.T)
    np.testing.assert_array_equal(product.get(), MATRIX @ MATRIX.T)
    assert ptxrt.cholesky(cupy.asarray([[4.0, 2], [2, 5]])).tolist() == [[2, 0], [1, 2]]


def test_jax_arrays_are_inputs_and_results(context, jnp):
    y = context.zeros(12)
    axpy(context, 2.0, jnp.asarray(MATRIX.ravel()) + 1, y)
    np.testing.assert_array_equal(jnp.from_dlpack(y), 2 * MATRIX.ravel() + 2)

    a = jnp.asarray(MATRIX)
    product = ptxrt.matmul(a, a.T)
    assert type(product) is type(a)
    np.testing.assert_array_equal(product, MATRIX @ MATRIX.T)
    with pytest.raises(ptxrt.UsageError, match="immutable"):
        ptxrt.matmul(a, a.T, out=product)
    assert ptxrt.cholesky(jnp.asarray([[4.0, 2], [2, 5]])).tolist() == [[2, 0], [1, 2]]
