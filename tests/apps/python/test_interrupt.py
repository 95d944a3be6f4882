"""Ctrl-C, and other threads, while ptxrt works."""

import signal

import pytest
from kernels import SOURCE

import ptxrt

ENDLESS = """
    import threading, numpy as np, ptxrt
    cpu = ptxrt.Context(ptxrt.Device.emulator(instruction_budget=0))
    source = ptxrt.Source("__global__ void k(volatile int* p) { while (*p == 0) {} }")
    spin = cpu.load(source)["k"]
    threading.Timer(0.2, print, ["working"]).start()
    spin.launch(np.zeros(1, "i4"), grid=2, block=32)
"""

# Eight million template instances take the compiler many minutes.
LONG_COMPILE = """
    import threading, ptxrt
    threading.Timer(0.2, print, ["working"]).start()
    ptxrt.compile(ptxrt.Source('''
        template <int A, int B> struct T { static constexpr unsigned v =
            T<A - 1, 2 * B>::v + T<A - 1, 2 * B + 1>::v; };
        template <int B> struct T<0, B> { static constexpr unsigned v = B; };
        __global__ void k(unsigned* p) { *p = T<22, 0>::v; }'''))
"""

TUNING = """
    import threading, ptxrt
    family = ptxrt.KernelFamily(
        ptxrt.Context("emulator"), "k", ptxrt.compile(ptxrt.Source("__global__ void k() {}")).image,
        parameters={name: range(100) for name in "ABCD"}, shape=lambda v, size: (1, 1))
    threading.Timer(0.2, print, ["working"]).start()
    family.tune(1, lambda kernel: kernel.launch(), budget_seconds=1e4, strategy="random")
"""


@pytest.mark.parametrize("script", [ENDLESS, LONG_COMPILE, TUNING], ids=["run", "compile", "tune"])
def test_another_thread_runs_and_ctrl_c_ends_the_work(python, script):
    # A shell without job control starts background programs with SIGINT ignored.
    process = python(f"\n    import signal; signal.signal(2, signal.default_int_handler){script}")
    assert process.stdout.readline() == "working\n"
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=60)
    assert output.rstrip().endswith("KeyboardInterrupt")
    assert process.returncode == -signal.SIGINT


@pytest.fixture
def alarm():
    """Makes SIGALRM act as Ctrl-C."""
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield lambda seconds: signal.setitimer(signal.ITIMER_REAL, seconds)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


@pytest.mark.gpu
def test_each_wait_for_a_gpu_can_be_interrupted(gpu, alarm):
    late_copy, x = gpu.load(SOURCE)["late_copy"], gpu.zeros(32)
    for _ in range(100):
        late_copy.launch(x, x, grid=1, block=32)
    for wait in (gpu.default_stream.synchronize, x.download, gpu.synchronize):
        alarm(0.05)
        with pytest.raises(KeyboardInterrupt):
            wait()
        assert not gpu.default_stream.is_done
    gpu.synchronize()


def test_an_interrupted_tuning_keeps_its_trials(emulator, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    family = ptxrt.KernelFamily(
        emulator,
        "k",
        ptxrt.compile(ptxrt.Source("__global__ void k() {}")).image,
        parameters={name: range(100) for name in "ABCD"},
        shape=lambda variant, size: (1, 1),
    )
    with pytest.raises(KeyboardInterrupt):
        family.tune(
            1,
            lambda kernel: kernel.launch(),
            strategy="random",
            progress=lambda trial, done, total: done == 3 and signal.raise_signal(signal.SIGINT),
        )
    assert len(family.tuning.winners[0].trials) == 3
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
