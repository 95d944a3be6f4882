import numpy as np
import pytest
from kernels import axpy, kernel

import ptxrt

RACE = "__global__ void k(int* p) { p[0] = p[0] + threadIdx.x; }"


def test_numpy_arrays_pass_directly(emulator):
    x, y = np.arange(100, dtype="f4"), np.ones(100, "f4")
    x.flags.writeable = False
    axpy(emulator, 2.0, x, y)
    np.testing.assert_array_equal(y, 2 * x + 1)


def test_overlapping_arrays_alias(emulator):
    k = kernel(emulator, "__global__ void k(int* a, int* b) { a[2] = 7; b[2] = b[0] + 1; }")
    whole = np.zeros(6, "i4")
    k.launch(whole[:3], whole[2:5], grid=1, block=1)
    assert whole.tolist() == [0, 0, 7, 0, 8, 0]


def test_a_structured_array_passes(emulator):
    k = kernel(emulator, "struct P { int i; float f; }; __global__ void k(P* p) { p[1].f = 3; }")
    pairs = np.zeros(2, [("i", "i4"), ("f", "f4")])
    k.launch(pairs, grid=1, block=1)
    assert pairs["f"].tolist() == [0, 3]


def test_an_overrun_of_a_host_array_faults_and_harms_nothing(new_emulator):
    context = new_emulator()
    whole = np.zeros(8, "i4")
    k = kernel(context, "__global__ void k(int* p) { p[threadIdx.x] = 1; }")
    with pytest.raises(ptxrt.DriverError, match="offset 16 of an allocation of 16") as caught:
        k.launch(whole[:4], grid=1, block=5)
    assert caught.value.kind == "fault"
    assert context.fault is not None
    assert not whole.any()


def test_the_sanitizer_raises_at_a_race(new_emulator):
    with pytest.raises(ptxrt.DriverError, match="race"):
        kernel(new_emulator(sanitize=True), RACE).launch(np.zeros(1, "i4"), grid=1, block=64)


def test_the_sanitizer_can_keep_going(new_emulator):
    before = len(ptxrt.sanitizer_findings())
    kernel(new_emulator(keep_going=True), RACE).launch(np.zeros(1, "i4"), grid=1, block=64)
    assert "race" in ptxrt.sanitizer_findings()[before]


def test_the_sanitizer_accepts_the_copies_of_host_arrays(new_emulator):
    context, x = new_emulator(sanitize=True), np.ones(8, "f4")
    axpy(context, 1.0, x, x, stream=context.create_stream(non_blocking=True))
    assert (x == 2).all()


def test_options_reach_the_device():
    device = ptxrt.Device.emulator(arch="sm_90", sm_count=3, driver="12.4")
    assert (device.arch, device.sm_count, device.driver) == ("sm_90", 3, (12, 4))
    assert device.has("clusters")
    assert device == ptxrt.Device.emulator(arch=90, sm_count=3, driver=(12, 4))
    with pytest.raises(ptxrt.UsageError, match=r"the features are .*clusters"):
        device.has("cluster")
