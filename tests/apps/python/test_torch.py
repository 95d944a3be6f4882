import gc
import weakref

import pytest
from kernels import SOURCE, axpy

import ptxrt

torch = pytest.importorskip("torch")


def test_tensors_pass_to_a_kernel(context, device):
    x = torch.arange(100.0, device=device, requires_grad=True)
    y = torch.ones(104, device=device)
    axpy(context, 2.0, torch.nn.Parameter(x), y[4:])
    assert torch.equal(y[4:], 2 * x + 1)


def test_a_wrong_tensor_says_why(context, device):
    good = torch.ones(4, device=device)
    for bad, message in [
        (good.bfloat16(), "has dtype bfloat16"),
        (torch.ones(8, device=device)[::2], "strided view"),
        (torch.ones(1, device=device).expand(4), "strided view"),
    ]:
        with pytest.raises(ptxrt.ArgumentError, match=message):
            axpy(context, 1.0, bad, good)


@pytest.mark.gpu
def test_a_tensor_on_the_wrong_side_says_so(gpu, emulator):
    with pytest.raises(ptxrt.ArgumentError, match="is a host array"):
        axpy(gpu, 1.0, torch.ones(4), torch.ones(4))
    with pytest.raises(ptxrt.ArgumentError, match="is on cuda:0, but the call runs on the emul"):
        axpy(emulator, 1.0, torch.ones(4).cuda(), torch.ones(4))


@pytest.mark.gpu
def test_a_launch_is_on_the_current_stream(gpu):
    late_copy = gpu.load(SOURCE)["late_copy"]
    x, y = torch.zeros(2, 32, device="cuda")
    assert y.sum().item() == 0  # The first use of a kernel of PyTorch's may synchronise.
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.fill_(3)
        late_copy.launch(x, y, grid=1, block=32)
        assert y.sum().item() == 96


@pytest.mark.gpu
def test_a_named_stream_waits_for_a_tensor_and_keeps_it(gpu):
    late_copy, stream = gpu.load(SOURCE)["late_copy"], torch.cuda.Stream()
    y = torch.zeros(32, device="cuda")
    torch.cuda._sleep(100_000_000)
    x = torch.full_like(y, 3)
    late_copy.launch(x, y, grid=1, block=32, stream=stream)
    alive = weakref.ref(x)
    del x
    gc.collect()
    assert alive() is not None
    gpu.synchronize()
    assert alive() is None
    assert (y == 3).all()


@pytest.mark.gpu
def test_a_buffer_becomes_a_tensor_without_a_copy(gpu):
    x, y = gpu.upload([3.0] * 32, "f4"), gpu.zeros((4, 8))
    address = y.address
    gpu.load(SOURCE)["late_copy"].launch(x, y, grid=1, block=32)
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.from_dlpack(y)
        del y
        assert (tensor == 3).all()
    gpu.synchronize()
    assert (tensor.data_ptr(), tensor.shape, tensor.sum().item()) == (address, (4, 8), 96)


def test_a_graph_of_ptxrt_takes_tensors(context, device):
    x, y = torch.ones(8, device=device), torch.zeros(8, device=device)
    graph = context.capture(lambda: axpy(context, 2.0, x, y))
    x += 1
    graph.launch()
    assert (y == 4).all()


@pytest.mark.gpu
def test_a_graph_of_pytorch_captures_a_launch(gpu):
    function = gpu.load(SOURCE)["axpy"]
    x, y = torch.ones(8, device="cuda"), torch.zeros(8, device="cuda")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        function.launch(8, 2.0, x, y, grid=1, block=8)
    graph.replay()
    graph.replay()
    assert (y == 4).all()


def test_tuning_takes_tensors(context, device):
    x, y = torch.ones(64, device=device), torch.ones(64, device=device)
    family = ptxrt.KernelFamily(
        context, "axpy", SOURCE, parameters={"B": [32, 64]}, shape=lambda v, size: (1, v["B"])
    )
    report = family.tune(64, lambda k: k.launch(64, 2.0, x, y), in_outs=[(y, [3] * 64)])
    assert [trial.status for trial in report.trials] == ["measured", "wrong_result"]
    assert (y == 1).all()
