import gc
import weakref

import numpy as np
import pytest
from kernels import SOURCE, axpy

import ptxrt


def test_events_order_and_time_streams(context):
    first, second = (context.create_stream(non_blocking=True) for _ in range(2))
    start, stop = context.create_event(), context.create_event()
    x, y = context.upload(np.ones(64, "f4")), context.zeros(64)
    start.record(first)
    axpy(context, 2.0, x, y, stream=first)
    stop.record(first)
    second.wait(stop)
    axpy(context, 3.0, y, x, stream=second.native)
    assert (x.download(stream=second) == 7).all()
    assert stop.elapsed_ms_since(start) > 0
    assert first.is_done


def test_the_sanitizer_sees_that_streams_are_used(new_emulator):
    context = new_emulator(sanitize=True)
    x, function = context.zeros(4), context.load(SOURCE)["axpy"]
    for stream in [context.create_stream(), context.create_stream()]:
        function.launch(4, 1.0, x, x, grid=1, block=4, stream=stream)
    with pytest.raises(ptxrt.DriverError, match="stream"):
        context.synchronize()


def test_what_is_no_stream_is_refused(emulator):
    with pytest.raises(TypeError, match="stream is a str"):
        axpy(emulator, 1.0, emulator.zeros(1), emulator.zeros(1), stream="0")


def test_a_graph_replays_and_updates(context):
    x, y = context.upload(np.ones(64, "f4")), context.zeros(64)
    graph = context.capture(lambda: [axpy(context, a, x, y) for a in (1.0, 2.0)])
    assert graph.kernel_count == 2
    assert not y.download().any()
    graph.launch()
    graph.update(1, 64, 10.0, x, y, block=32)
    graph.launch()
    assert y.download().tolist() == [14] * 32 + [4] * 32
    with pytest.raises(ptxrt.ArgumentError, match="argument 3 has dtype int32"):
        graph.update(1, 64, 10.0, x.view("i4"), y)


def test_a_graph_reads_and_keeps_host_arrays(emulator):
    arrays, y = [np.ones(4, "f4")], np.zeros(4, "f4")
    graph = emulator.capture(lambda: axpy(emulator, 1.0, arrays[0], y))
    x = weakref.ref(arrays.pop())
    gc.collect()
    x()[:] = 5
    graph.launch()
    assert (y == 5).all()
    graph = None
    assert x() is None


def test_a_capture_ends_with_its_error(context):
    x = context.zeros(4)
    for wait in (x.download, context.synchronize, context.default_stream.synchronize):
        with pytest.raises(ptxrt.UsageError, match="captur"):
            context.capture(wait)
    with pytest.raises(ZeroDivisionError):
        context.capture(lambda: 1 / 0)
    assert not x.download().any()
