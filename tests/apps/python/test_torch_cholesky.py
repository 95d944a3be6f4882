import pytest

import ptxrt

torch = pytest.importorskip("torch")


def random(device, *shape):
    generator = torch.Generator().manual_seed(len(shape))
    return torch.rand(shape, dtype=torch.float64, generator=generator).to(device)


def dominant(device, *batch, n=3):
    """Well conditioned, and so is each of its triangles."""
    return random(device, *batch, n, n) + n * torch.eye(n, device=device)


def check_gradients(ours, theirs, *inputs):
    inputs = [each.requires_grad_() for each in inputs]
    torch.testing.assert_close(ours(*inputs), theirs(*inputs))
    fast = not inputs[0].is_cuda
    assert torch.autograd.gradcheck(ours, inputs, fast_mode=fast)
    assert torch.autograd.gradgradcheck(ours, inputs, fast_mode=fast)


def triangle(matrix, upper):
    return matrix.triu() if upper else matrix.tril()


@pytest.mark.parametrize("upper", [False, True])
def test_cholesky(device, upper):
    check_gradients(
        lambda a: ptxrt.cholesky(a + a.mT, upper=upper),
        lambda a: torch.linalg.cholesky(a + a.mT, upper=upper),
        dominant(device, 2),
    )


def test_the_gradient_of_cholesky_is_pytorchs(device):
    a = dominant(device)
    a = (a + a.mT).requires_grad_()
    ours, theirs = ptxrt.cholesky_ex(a)[0], torch.linalg.cholesky(a)
    weights = random(device, 3, 3)
    torch.testing.assert_close(*(torch.autograd.grad(f, a, weights)[0] for f in (ours, theirs)))


@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_solve(device, upper):
    check_gradients(
        lambda b, f: ptxrt.cholesky_solve(b, f, upper=upper),
        lambda b, f: torch.cholesky_solve(b, triangle(f, upper), upper=upper),
        random(device, 2, 3, 2),
        dominant(device),
    )


@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_inverse(device, upper):
    check_gradients(
        lambda f: ptxrt.cholesky_inverse(f, upper=upper),
        lambda f: torch.cholesky_inverse(triangle(f, upper), upper=upper),
        dominant(device),
    )


@pytest.mark.parametrize(
    ("upper", "left", "unit"), [(False, True, False), (True, False, False), (True, True, True)]
)
def test_solve_triangular(device, upper, left, unit):
    options = {"upper": upper, "left": left, "unitriangular": unit}
    check_gradients(
        lambda a, b: ptxrt.solve_triangular(a, b, **options),
        lambda a, b: torch.linalg.solve_triangular(a, b, **options),
        dominant(device, 2),
        random(device, 3, 3),
    )


def likelihood(cholesky, solve):
    def of(a, b):
        factor = cholesky(a + a.mT)
        return (b * solve(b, factor)).sum() + factor.diagonal(0, -2, -1).log().sum()

    return of


def test_torch_compile_traces_values_and_gradients(device):
    options = {"mode": "reduce-overhead"} if device == "cuda" else {"backend": "aot_eager"}
    ours = likelihood(ptxrt.cholesky, ptxrt.cholesky_solve)
    ours = torch.compile(ours, fullgraph=True, **options)
    theirs = likelihood(torch.linalg.cholesky, torch.cholesky_solve)
    for turn in range(4):  # A warm-up, a capture, and replays.
        a, b = (dominant(device, 2) + turn).requires_grad_(), random(device, 2, 3, 1)
        torch.testing.assert_close(*(torch.autograd.grad(f(a, b), a)[0] for f in (ours, theirs)))


@pytest.mark.gpu
def test_a_graph_outlives_a_larger_factorisation(gpu):
    def symmetric(n):
        a = dominant("cuda", n=n).float()
        return a + a.mT

    a = symmetric(1024)
    ptxrt.cholesky(a)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        factor = ptxrt.cholesky(a)
    ptxrt.cholesky(symmetric(2048))
    gpu.synchronize()
    a += 1
    graph.replay()
    assert torch.equal(factor, ptxrt.cholesky(a))
    a.neg_()
    graph.replay()
    assert factor.isnan().all()
