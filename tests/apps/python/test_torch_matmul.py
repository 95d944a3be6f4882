import pytest

import ptxrt

torch = pytest.importorskip("torch")

needs_exchange_table = pytest.mark.skipif(
    not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"), reason="PyTorch has no C exchange table"
)


def integers(*shape, **options):
    """Small whole numbers, whose products are exact."""
    return torch.randint(-4, 5, shape, **({"dtype": torch.float32} | options))


@pytest.mark.parametrize(
    ("left", "right"), [((3, 2), (2, 4)), ((2, 3, 2), (2,)), ((2, 1, 2, 2), (2, 2, 1))]
)
def test_matmul_passes_gradcheck(device, left, right):
    inputs = [
        torch.randn(shape, dtype=torch.float64, device=device, requires_grad=True)
        for shape in (left, right)
    ]
    torch.testing.assert_close(ptxrt.matmul(*inputs), torch.matmul(*inputs))
    fast = device == "cpu"
    assert torch.autograd.gradcheck(ptxrt.matmul, inputs, fast_mode=fast)
    assert torch.autograd.gradgradcheck(ptxrt.matmul, inputs, fast_mode=fast)


def test_forward_mode_is_refused(device):
    a = integers(2, 2, device=device)
    with pytest.raises(ptxrt.UsageError, match="no forward-mode gradient"):
        torch.func.jvp(ptxrt.matmul, (a, a), (a, a))


def test_a_plain_call_skips_the_dispatcher(device, monkeypatch):
    import ptxrt.torch

    a, learned = integers(3, 3, device=device), torch.nn.Parameter(integers(3, 3, device=device))
    monkeypatch.setattr(ptxrt.torch, "_ops", None)
    assert torch.equal(ptxrt.matmul(a, a.T), a @ a.T)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert torch.equal(ptxrt.matmul(a, learned), a @ learned)


@needs_exchange_table
def test_a_plain_product_is_an_ordinary_tensor(device, monkeypatch):
    import ptxrt.torch

    a, b = integers(2, 3, 4, device=device), integers(2, 4, 5, device=device)
    monkeypatch.setattr(ptxrt.linalg, "_operations_for", None)
    product = ptxrt.matmul(a, b)
    assert torch.equal(product, a @ b)
    assert product.untyped_storage().resizable()
    assert ptxrt.matmul(a, b, out=product.zero_()) is product
    assert torch.equal(product, a @ b)


def test_the_short_way_leaves_odd_operands_to_the_general_one(device):
    a = integers(2, 4, 4, device=device)
    ptxrt.matmul(a, a)
    for left, right in [
        (a[:1], a),
        (a, a[:1]),
        (a[:, ::2, ::2],) * 2,
        (a[0, 0],) * 2,
        (a[:0],) * 2,
    ]:
        assert torch.equal(ptxrt.matmul(left, right), left @ right)
    for left, right, problem in [
        (a, a[:, :3], "as many columns"),
        (a, a.double(), "either float32 or float64"),
        (a.int(), a.int(), "either float32 or float64"),
        (a, a.cpu().numpy(), "one library"),
    ]:
        with pytest.raises(ptxrt.UsageError, match=problem):
            ptxrt.matmul(left, right)
    with pytest.raises(TypeError, match="not a NoneType"):
        ptxrt.matmul(a, None)
    with pytest.raises(NotImplementedError, match="Sparse"):
        ptxrt.matmul(a[0].to_sparse(), a[0])


@needs_exchange_table
def test_a_tensors_workspace_comes_straight_from_pytorch(context, device):
    blas = ptxrt.Blas(context, variant={"KERNEL": "split_mma"}, allocator=pytest.fail)
    a, b = integers(16, 64, device=device), integers(64, 16, device=device)
    assert torch.equal(blas._try_matmul(a, b, a.new_empty(16, 16)), a @ b)


def test_autograd_and_the_compiler_see_writes_to_out(device):
    a, learned = integers(3, 3, device=device), integers(3, 3, device=device, requires_grad=True)
    out = ptxrt.matmul(a, a)
    loss = (learned * out).sum()
    ptxrt.matmul(a, a.T, out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()

    compiled = torch.compile(ptxrt.matmul, fullgraph=True, backend="aot_eager")
    compiled(a.T, a, out=out)
    assert torch.equal(out, a.T @ a)

    ptxrt.matmul(a, learned, out=out).sum().backward()
    assert torch.equal(learned.grad, a.T @ torch.ones_like(a))


def test_modes_subclasses_and_tracers_see_the_operator(device):
    from torch.fx.experimental.proxy_tensor import make_fx

    a, seen = integers(3, 3, device=device), []

    class Listing(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            seen.append(function)
            return function(*args, **(kwargs or {}))

    class Marked(torch.Tensor):
        pass

    with Listing():
        ptxrt.matmul(a, a)
    assert torch.ops.ptxrt.matmul in seen
    assert type(ptxrt.matmul(a, a.as_subclass(Marked))) is Marked
    assert "ptxrt.matmul" in make_fx(lambda x: ptxrt.matmul(x, x))(a).code
    assert ptxrt.matmul(a.to("meta"), a.to("meta")).is_meta
    assert torch.equal(torch.vmap(ptxrt.matmul)(a[None], a[None])[0], a @ a)
    with torch.autograd.profiler.profile() as profile:
        ptxrt.matmul(a, a)
    assert "ptxrt::matmul" in [event.name for event in profile.function_events]


def test_a_lazily_negated_view_keeps_its_sign(device):
    a = integers(3, 3, device=device)
    assert torch.equal(
        ptxrt.matmul(torch.complex(a, a).conj().imag[:1, :1], a[:1]), -a[0, 0] * a[:1]
    )


def test_matmul_passes_opcheck(device):
    import ptxrt.torch  # noqa: F401

    a, b = (integers(2, 3, 3, device=device, requires_grad=True) for _ in range(2))
    results = torch.library.opcheck(torch.ops.ptxrt.matmul.default, (a, b))
    assert set(results.values()) == {"SUCCESS"}


def test_the_first_call_may_be_under_torch_compile(device, python):
    output, _ = python(f"""
        import torch, ptxrt
        a = torch.randint(-4, 5, (2, 5, 5), device="{device}").float().requires_grad_()
        layer = lambda product: lambda x: product(x, x[0].T).relu().sum()
        ours = torch.compile(layer(ptxrt.matmul), fullgraph=True, backend="aot_eager")
        grads = [torch.autograd.grad(f(a), a)[0] for f in (ours, layer(torch.matmul))]
        print(torch.equal(*grads))
    """).communicate()
    assert output.endswith("True\n"), output


@pytest.mark.gpu
def test_a_graph_outlives_a_larger_product(gpu):
    a, b = integers(2, 1024, 1024, device="cuda")
    ptxrt.matmul(a, b)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        product = ptxrt.matmul(a, b)
    ptxrt.matmul(*integers(2, 2048, 2048, device="cuda"))
    gpu.synchronize()
    a += 1
    graph.replay()
    assert torch.equal(product, a @ b)


@pytest.mark.gpu
def test_products_on_two_streams_do_not_share_a_workspace(gpu):
    pairs = integers(2, 2, 1024, 1024, device="cuda")
    streams, products = [torch.cuda.Stream(), torch.cuda.Stream()], []
    torch.cuda.synchronize()
    for turn in range(20):
        with torch.cuda.stream(streams[turn % 2]):
            products.append(ptxrt.matmul(*pairs[turn % 2]))
    torch.cuda.synchronize()
    assert all(torch.equal(p, torch.matmul(*pairs[i % 2])) for i, p in enumerate(products))


@pytest.mark.gpu
def test_matmul_runs_in_the_graphs_of_torch_compile(gpu):
    compiled = torch.compile(
        lambda x: ptxrt.matmul(x + 1, x).relu(), fullgraph=True, mode="reduce-overhead"
    )
    for _ in range(4):  # A warm-up, a capture, and replays.
        a = integers(1024, 1024, device="cuda")
        assert torch.equal(compiled(a), ((a + 1) @ a).relu())
