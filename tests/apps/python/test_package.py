"""What the package brings beside its API: its import, its command, its stubs and its manual."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from kernels import ROOT, SAXPY

import ptxrt
from ptxrt import _core, _wheels, cublas, options


def run_module(*arguments, **variables):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


def test_importing_opens_no_driver_compiler_or_framework(python):
    output, _ = python("""
        import sys, ptxrt
        maps = open("/proc/self/maps").read()
        print([name for name in ("libcuda", "libnvrtc") if name in maps],
              [name for name in ("torch", "cupy", "jax") if name in sys.modules])
    """).communicate()
    assert output == "[] []\n"


def test_every_public_name_is_exported_documented_and_in_the_stub():
    stub = Path(_core.__file__).with_name("_core.pyi").read_text()
    for name in (name for name in dir(_core) if not name.startswith("_")):
        assert name in ptxrt.__all__
        assert re.search(rf"^(class|def) {name}\b", stub, re.MULTILINE)
    assert all(getattr(ptxrt, name).__doc__ for name in ptxrt.__all__)


def test_the_typed_options_are_those_that_functions_take(emulator):
    source = ptxrt.Source("__global__ void k() {}")
    family = ptxrt.KernelFamily(emulator, "k", source, shape=lambda variant, size: (1, 1))
    for typed, function, *arguments in [
        (options.LoadOptions, emulator.load, source),
        (options.JitOptions, emulator.load, ptxrt.Image.read(SAXPY)),
        (options.CompileOptions, ptxrt.compile, source),
        (options.AssembleOptions, ptxrt.assemble, ptxrt.Image.read(SAXPY)),
        (options.LinkOptions, ptxrt.link, []),
        (options.InspectOptions, ptxrt.inspect, source),
        (options.CheckOptions, ptxrt.check, source),
        (options.EmulatorOptions, ptxrt.Device.emulator),
        (options.FamilyOptions, ptxrt.KernelFamily, emulator, "k", source),
        (options.TuneOptions, family.tune, 1, print),
        (options.BlasOptions, ptxrt.Blas, emulator),
        (options.BlasTuneOptions, ptxrt.Blas(emulator).tune, 1, 1, 1),
    ]:
        with pytest.raises(TypeError, match="its options are") as caught:
            function(*arguments, unknown=1)
        taken = str(caught.value).partition("its options are ")[2].split(", ")
        assert set(taken) == typed.__optional_keys__


def test_the_command_runs_with_its_own_status():
    result = run_module("ptxrt", "inspect", SAXPY, "--json")
    assert json.loads(result.stdout)["kernels"][0]["name"] == "saxpy"
    assert run_module("ptxrt", "emulate", "--", "sh", "-c", "exit 7").returncode == 7


def test_nvidias_wheels_are_searched_for_compilers(tmp_path, monkeypatch):
    folders = [tmp_path / "nvidia" / name for name in ("cu13", "cuda_nvcc", "cuda_nvrtc")]
    for folder in folders:
        folder.mkdir(parents=True)
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    assert _wheels.toolkit_roots() == list(map(str, folders))


@pytest.mark.skipif(not cublas.LIBRARY.exists(), reason="the build has no libptxrt_cublas.so")
def test_cublas_preloads_the_library(tmp_path):
    script = tmp_path / "maps.py"
    script.write_text("import sys; print(sys.argv[1:], open('/proc/self/maps').read()); exit(5)")
    result = run_module("ptxrt.cublas", script, "--help")
    assert result.returncode == 5
    assert result.stdout.startswith("['--help']")
    assert "libptxrt_cublas.so" in result.stdout
    assert run_module("ptxrt.cublas", "--library").stdout == f"{cublas.LIBRARY}\n"
    assert run_module("ptxrt.cublas").returncode == 2
    missing = run_module("ptxrt.cublas", tmp_path / "none")
    assert (missing.returncode, "No such file" in missing.stderr) == (127, True)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_runs(context, page, tmp_path, monkeypatch):
    """A page's blocks run in order. One that uses PyTorch runs only on a GPU."""
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.M)
    assert blocks
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks:
        compiled = compile(block, page, "exec")
        if "torch" in block:
            if context.device.is_emulated:
                continue
            pytest.importorskip("torch")
        exec(compiled, names)


def test_a_missing_compiler_names_the_extra(python, tmp_path):
    script = "import ptxrt; ptxrt.compile(ptxrt.Source('__global__ void k() {}'))"
    output, _ = python(script, PTXRT_CUDA_HOME=str(tmp_path)).communicate()
    assert "libnvrtc.so" in output
    assert "ptxrt[cuda13]" in output
