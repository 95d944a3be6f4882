import itertools
import os
import subprocess
import sys
import textwrap

import pytest

import ptxrt

_instances = itertools.count(1)


def _first_gpu():
    if not ptxrt.Device.all():
        (pytest.fail if "PTXRT_REQUIRE_GPU" in os.environ else pytest.skip)("there is no GPU")
    return ptxrt.Context(0)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PTXRT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def gpu():
    return _first_gpu()


@pytest.fixture
def emulator():
    return ptxrt.Context("emulator")


@pytest.fixture
def new_emulator():
    """Makes a context of its own, for a test that faults."""
    return lambda **options: ptxrt.Context(
        ptxrt.Device.emulator(instance=next(_instances), **options)
    )


@pytest.fixture(params=["emulator", pytest.param("gpu", marks=pytest.mark.gpu)])
def context(request, monkeypatch):
    """Each kind of device, which is also the one for host arrays."""
    monkeypatch.setenv("PTXRT_DEVICE", "emulator" if request.param == "emulator" else "0")
    return request.getfixturevalue(request.param)


@pytest.fixture
def device(context):
    """PyTorch's name for where the tensors of that context live."""
    return "cpu" if context.device.is_emulated else "cuda"


@pytest.fixture
def python():
    """Starts a script in a new interpreter, and ends it with the test."""
    started = []

    def start(script, **variables):
        started.append(
            subprocess.Popen(
                [sys.executable, "-u", "-c", textwrap.dedent(script)],
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
