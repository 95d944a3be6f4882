"""An ordinary PyTorch program, which trains a transformer and an MLP in FP32.

    python training.py FOLDER

For each model it prints a step's time in microseconds after 50 steps, and the gradient's error
against FP64. The first run saves its trained weights in FOLDER, so that later runs measure their
error at the same weights.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

Batches = Callable[[], tuple[Tensor, Tensor]]
DEVICE = "cuda"


def transformer() -> tuple[nn.Module, Batches]:
    """A causal language model of four layers, on 16 x 512 tokens of a random Markov chain."""
    vocabulary, width, length, batch = 4096, 1024, 512, 16
    layer = nn.TransformerEncoderLayer(
        width, 16, 4 * width, dropout=0, activation="gelu", batch_first=True, norm_first=True
    )
    model = nn.Sequential(
        nn.Embedding(vocabulary, width),
        nn.TransformerEncoder(layer, 4, enable_nested_tensor=False),
        nn.LayerNorm(width),
        nn.Linear(width, vocabulary),
    )
    mask = torch.ones(length, length, dtype=torch.bool, device=DEVICE).triu(1)
    model[1].register_forward_pre_hook(
        lambda _, inputs, __: (inputs, {"mask": mask, "is_causal": True}), with_kwargs=True
    )

    successors = torch.randint(vocabulary, (vocabulary, 4))
    texts = torch.randint(vocabulary, (length + 1, 2048))
    for i in range(length):
        texts[i + 1] = successors[texts[i], texts[i + 1] % 4]
    texts = texts.T.to(DEVICE)

    def next_batch() -> tuple[Tensor, Tensor]:
        chosen = texts[torch.randint(len(texts), (batch,), device=DEVICE)]
        return chosen[:, :-1], chosen[:, 1:]

    return model, next_batch


def mlp(noise: float) -> tuple[nn.Module, Batches]:
    """A classifier with four hidden layers of 4096, on 8192 noisy samples of 1000 classes."""
    features, width, classes, batch = 1024, 4096, 1000, 8192
    model = nn.Sequential()
    for inputs in (features, width, width, width):
        model.extend(nn.Sequential(nn.Linear(inputs, width), nn.ReLU()))
    model.append(nn.Linear(width, classes))
    centres = torch.randn(classes, features, device=DEVICE)

    def next_batch() -> tuple[Tensor, Tensor]:
        labels = torch.randint(classes, (batch,), device=DEVICE)
        return centres[labels] + noise * torch.randn(batch, features, device=DEVICE), labels

    return model, next_batch


def backward(model: nn.Module, inputs: Tensor, labels: Tensor) -> float:
    model.zero_grad()
    loss = nn.functional.cross_entropy(model(inputs).flatten(0, -2), labels.flatten())
    loss.backward()
    return float(loss.item())


def train(model: nn.Module, next_batch: Batches) -> float:
    """Returns the median time of the ten steps after the first 50."""
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-4)
    times, losses = [], []
    for _ in range(60):
        start = time.perf_counter()
        losses.append(backward(model, *next_batch()))
        optimiser.step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    print(f"the loss went from {losses[0]:.4g} to {losses[-1]:.4g}", file=sys.stderr)
    return 1e6 * statistics.median(times[50:])


def gradient_error(model: nn.Module, inputs: Tensor, labels: Tensor) -> float:
    gradients = []
    for dtype in (torch.float32, torch.float64):
        backward(
            model.to(dtype), inputs.to(dtype) if inputs.is_floating_point() else inputs, labels
        )
        gradients.append(torch.cat([weights.grad.flatten() for weights in model.parameters()]))
    single, exact = gradients
    return float((single - exact).norm() / exact.norm())


def main(folder: Path) -> None:
    # With little noise the MLP converges within the 50 steps, and its gradients then span many
    # powers of two. With much noise it is still learning.
    models: dict[str, Callable[[], tuple[nn.Module, Batches]]] = {
        "transformer": transformer,
        "mlp, converged": lambda: mlp(noise=1),
        "mlp, learning": lambda: mlp(noise=6),
    }
    for name, make in models.items():
        torch.manual_seed(1)
        model, next_batch = make()
        step_us = train(model.to(DEVICE), next_batch)
        saved = folder / f"{name}.pt"
        if not saved.exists():
            torch.save(model.state_dict(), saved)
        model.load_state_dict(torch.load(saved))
        print(f"{name}\t{step_us}\t{gradient_error(model, *next_batch())}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
