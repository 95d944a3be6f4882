import ctypes

import numpy as np
import pytest
from kernels import SAXPY, SOURCE, axpy, kernel

import ptxrt

ONE = {"grid": 1, "block": 1}


def test_the_first_program(context):
    module = context.load(ptxrt.Image.read(SAXPY), threads_per_block=256)
    assert "saxpy" in str(module.report)
    x = context.upload(np.full(1000, 1, np.float32))
    y = context.upload(np.full(1000, 2, np.float32))
    module["saxpy"].launch(1000, 3.0, x, y, grid=4, block=256)
    assert (y.download() == 5).all()


def test_a_number_takes_the_type_of_its_parameter(context):
    k = kernel(
        context,
        """__global__ void k(double* out, float f, double d, signed char c, unsigned long long u,
                             bool b, float whole) {
             out[0] = f; out[1] = d; out[2] = c; out[3] = u; out[4] = b; out[5] = whole; }""",
    )
    out = context.zeros(6, np.float64)
    k.launch(out, 0.1, 0.1, np.int64(-3), 2**63, True, 7, **ONE)
    assert out.download().tolist() == [float(np.float32(0.1)), 0.1, -3, 2.0**63, 1, 7]


def test_structs_pass_by_value_and_in_arrays(context):
    k = kernel(
        context,
        "struct P { int i; float f; }; __global__ void k(P p, P* out) { out[1] = {p.i + 1, p.f}; }",
    )

    class Pair(ctypes.Structure):
        _fields_ = (("i", ctypes.c_int), ("f", ctypes.c_float))

    dtype = np.dtype([("i", "i4"), ("f", "f4")])
    scalar = np.array([(4, 2.5)], dtype)[0]
    for value in (Pair(4, 2.5), scalar, scalar.tobytes()):
        out = context.zeros(2, dtype)
        k.launch(value, out, **ONE)
        assert out.download().tolist() == [(0, 0), (5, 2.5)]
    with pytest.raises(ptxrt.ArgumentError, match="the argument has 4 bytes"):
        k.launch(np.int32(1), out, **ONE)
    with pytest.raises(ptxrt.ArgumentError, match="only its size is known"):
        k.launch(1, out, **ONE)


def test_null_and_raw_pointers(context):
    k = kernel(context, "__global__ void k(int* out, int* p) { *out = p ? 1 : 2; }")
    out = context.zeros(1, np.int32)
    k.launch(ptxrt.DevicePointer(out.address), None, **ONE)
    assert out.download()[0] == 2


def test_three_dimensions_and_shared_memory(context):
    k = kernel(
        context,
        """__global__ void k(int* out) { extern __shared__ int s[];
             s[15000] = 1; atomicAdd(out, s[15000]); }""",
    )
    out = context.zeros(1, np.int32)
    k.launch(out, grid=(2, 3, 4), block=[2, 2], shared_bytes=60004)
    assert out.download()[0] == 96


@pytest.mark.parametrize(
    ("position", "value", "message"),
    [
        (1, 2.0, r"is of type float, but the kernel takes an integer \(u32\)"),
        (1, 2**32, "is 4294967296, but .* holds -2147483648 to 4294967295"),
        (1, 2**70, "more than 64 bits"),
        (2, "2", "is of type str, but the kernel takes a floating-point number"),
        (2, 1e300, "too large for the kernel's 4-byte float"),
        (2, np.ones(1, "f4"), "is of type ndarray"),
        (3, [1.0], "pass an array, None or a ptxrt.DevicePointer"),
        (3, 4096, "is of type int, but the kernel takes a pointer"),
        (3, np.ones(4), r"has dtype float64, but the kernel takes a pointer \(float const\*\)"),
        (3, np.ones(4, "f2"), "has dtype float16"),
        (3, np.ones(4, "u1"), "has dtype uint8"),
        (3, np.ones(8, "f4")[::2], r"strided view, of shape \(4,\) and strides \(2,\)"),
        (3, np.ones(4, "f4")[::-1], "strided view"),
        (3, np.ones((2, 2), "f4").T, "strided view"),
        (4, np.frombuffer(bytes(16), "f4"), "read-only"),
    ],
)
def test_a_wrong_argument_is_named(emulator, position, value, message):
    arguments = [4, 2.0, emulator.zeros(4), emulator.zeros(4)]
    arguments[position - 1] = value
    with pytest.raises(ptxrt.ArgumentError, match=message) as caught:
        emulator.load(SOURCE)["axpy"].launch(*arguments, **ONE)
    assert (caught.value.kernel, caught.value.argument) == ("axpy", position)
    assert str(caught.value).endswith(("ptxrt.Buffer)", "ndarray)"))


@pytest.mark.parametrize(
    ("pointee", "good", "bad"),
    [
        ("__half", "f2", "i2"),
        ("float4", "f4", "i4"),
        ("float2", "c8", "c16"),
        ("unsigned", "i4", "i8"),
        ("unsigned char", "?", "f4"),
        ("long long", "u8", "f8"),
    ],
)
def test_a_typed_pointer_takes_its_own_dtype(context, pointee, good, bad):
    k = kernel(context, f"#include <cuda_fp16.h>\n__global__ void k({pointee}*) {{}}")
    k.launch(context.zeros(4, good), **ONE)
    with pytest.raises(ptxrt.ArgumentError, match=f"has dtype {np.dtype(bad)}"):
        k.launch(context.zeros(4, bad), **ONE)


def test_a_wrong_count_or_shape_is_refused(context):
    function, x = context.load(SOURCE)["axpy"], context.zeros(4)
    with pytest.raises(ptxrt.ArgumentError, match="2 arguments passed, but the kernel takes 4"):
        function.launch(4, 2.0, **ONE)
    with pytest.raises(ptxrt.LaunchError, match="2048"):
        function.launch(4, 2.0, x, x, grid=1, block=2048)
    with pytest.raises(TypeError):
        function.launch(4, 2.0, x, x, grid=1.5, block=1)


def test_a_buffer_of_another_device_is_refused(context, new_emulator):
    with pytest.raises(ptxrt.ArgumentError, match="argument 3 is a Buffer of another context"):
        axpy(context, 1.0, new_emulator().zeros(4), context.zeros(4))


@pytest.mark.gpu
def test_a_gpu_refuses_a_host_array(gpu):
    with pytest.raises(ptxrt.ArgumentError, match="argument 3 is a host array"):
        axpy(gpu, 1.0, np.ones(4, "f4"), gpu.zeros(4))


def test_a_variable_is_a_buffer(context):
    module = context.load(
        ptxrt.Source("__constant__ int t[2]; __global__ void k(int* out) { *out = t[0] * t[1]; }")
    )
    module.variable("t", np.int32).upload([6, 7])
    out = context.zeros(1, np.int32)
    module["k"].launch(out, **ONE)
    assert out.download()[0] == 42
