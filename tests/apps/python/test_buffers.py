import numpy as np
import pytest

import ptxrt


@pytest.mark.parametrize("shape", [(), (0,), (5,), (2, 3), (3, 0, 2)])
def test_a_round_trip_keeps_shape_and_dtype(context, shape):
    values = np.arange(np.prod(shape), dtype="i2").reshape(shape)
    buffer = context.upload(values)
    assert (buffer.shape, buffer.dtype, buffer.nbytes) == (shape, values.dtype, values.nbytes)
    np.testing.assert_array_equal(buffer.download(), values, strict=True)


def test_a_strided_array_is_uploaded_in_its_logical_order(context):
    values = np.arange(6.0).reshape(2, 3).T
    np.testing.assert_array_equal(np.asarray(context.upload(values)), values)


def test_slices_reshapes_and_views_share_memory(context):
    buffer = context.zeros((3, 2), "i4")
    buffer[1:].reshape(-1)[:3].upload([1, 2, 3])
    buffer.view("u1")[0:1].copy_from(context.upload([9], "u1"))
    assert buffer.download().tolist() == [[9, 0], [1, 2], [3, 0]]


def test_bad_requests_say_why(context):
    buffer = context.zeros(3, "i2")
    for action, message in [
        (lambda: buffer[::2], "no step"),
        (lambda: buffer.reshape(4), "cannot reshape"),
        (lambda: buffer.view("f4"), "6 bytes are not whole elements"),
        (lambda: buffer.upload([1, 2]), "could not broadcast"),
        (lambda: buffer.copy_from(context.zeros(3)), "the source is float32"),
        (lambda: context.empty(-1), "negative"),
        (lambda: context.empty(1, object), "dtype object"),
        (lambda: context.upload(np.zeros(1, ">f4")), "dtype >f4"),
    ]:
        with pytest.raises(ValueError, match=message):
            action()
    with pytest.raises(ptxrt.DriverError) as caught:
        context.empty(2**50)
    assert caught.value.kind == "out_of_memory"


def test_dlpack_gives_the_host_a_copy(context):
    buffer = context.upload([[1.0, 2.0]])
    assert np.from_dlpack(buffer, device="cpu").tolist() == [[1, 2]]
    with pytest.raises(BufferError, match="only a copy"):
        np.from_dlpack(buffer, device="cpu", copy=False)
