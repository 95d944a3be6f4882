import pickle

import numpy as np
import pytest
from kernels import SAXPY, SOURCE

import ptxrt


def test_a_load_reports_its_compile_and_its_cache(context, tmp_path):
    cache = ptxrt.Cache(tmp_path)
    first, second = (context.load(SOURCE, cache=cache).report.compilation for _ in range(2))
    assert (first.cache, second.cache) == ("miss", "hit")
    assert first.compiler == str(ptxrt.nvrtc_info())
    assert cache.stats.hits > 0


def test_defines_headers_and_templates(context):
    source = ptxrt.Source(
        '#include "base.h"\ntemplate <class T> __global__ void k(T* p) { *p = BASE + MORE; }',
        headers={"base.h": "#define BASE 40"},
    )
    module = context.load(source, defines={"MORE": 2}, names=["k<short>"])
    out = context.zeros(1, np.int16)
    module["k<short>"].launch(out, grid=1, block=1)
    assert out.download()[0] == 42


def test_a_compile_error_has_diagnostics():
    with pytest.raises(ptxrt.CompileError, match="undefined") as caught:
        ptxrt.compile(ptxrt.Source("__global__ void k() {\n  missing();\n}", name="bad.cu"))
    first = caught.value.diagnostics[0]
    assert (first.severity, first.file, first.line) == ("error", "bad.cu", 2)
    assert "missing" in caught.value.report.log

    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.kind) == (ptxrt.CompileError, str(caught.value), "compile")


def test_a_load_error_has_its_report(context):
    text = SAXPY.read_text().replace("mad.lo.u32", "mad.low.u32")
    with pytest.raises(ptxrt.LoadError) as caught:
        context.load(ptxrt.Image(text.replace("%tid.x", "%missing"), name="bad.ptx"))
    assert caught.value.code == 218
    assert caught.value.report.error_log


def test_missing_files_and_names(emulator, tmp_path):
    with pytest.raises(ptxrt.InputError) as unread:
        ptxrt.Image.read(tmp_path / "none.ptx")
    assert unread.value.file.endswith("none.ptx")
    with pytest.raises(ptxrt.NotFoundError) as unknown:
        emulator.load(SOURCE)["axpz"]
    assert "axpy" in unknown.value.candidates


def test_bad_options_are_named(emulator):
    with pytest.raises(TypeError, match=r"no option 'define'; its options are .*defines"):
        ptxrt.compile(SOURCE, define={})
    with pytest.raises(TypeError, match="flags cannot be the str"):
        ptxrt.compile(SOURCE, flags="-G")
    with pytest.raises(TypeError, match="of an Image has no option 'defines'"):
        emulator.load(ptxrt.Image.read(SAXPY), defines={})
    with pytest.raises(ptxrt.UsageError, match="one of ptx, cubin, lto_ir"):
        ptxrt.compile(SOURCE, output="sass")
    with pytest.raises(ptxrt.UsageError, match="hopper"):
        ptxrt.compile(SOURCE, arch="hopper")


def test_assemble_link_and_save(tmp_path):
    cubin = ptxrt.assemble(ptxrt.Image.read(SAXPY), arch="sm_90", jit={"max_registers": 32})
    assert 0 < cubin.report.kernels[0].registers <= 32
    cubin.image.write(tmp_path / "saxpy.cubin")
    copy = ptxrt.Image((tmp_path / "saxpy.cubin").read_bytes())
    assert (copy.kind, copy.target, copy.content) == ("cubin", "sm_90", cubin.image.content)

    texts = ["__device__ int f(); __global__ void k(int* p) { *p = f(); }"]
    texts.append("__device__ int f() { return 1; }")
    parts = [ptxrt.compile(ptxrt.Source(text), relocatable=True).image for text in texts]
    assert [k.demangled for k in ptxrt.link(parts, arch=80).image.kernels] == ["k(int*)"]


def test_inspect_gives_objects_and_a_table():
    inspection = ptxrt.inspect(SOURCE, arch="sm_90", kernels="axpy")
    (found,) = inspection.kernels
    assert [p.type for p in found.signature.parameters] == ["u32", "f32", "u64", "u64"]
    assert max(each.fraction for each in found.occupancy) == 1
    assert f"<td>{found.resources.registers}</td>" in inspection._repr_html_()
    assert f"registers={found.resources.registers}" in repr(found.resources)
    assert f"axpy: {found.resources.registers} registers" in str(inspection)


def test_check_is_true_or_says_why_not():
    assert ptxrt.check(ptxrt.Image.read(SAXPY), arch="sm_80", driver="12.2")
    source = ptxrt.Source("template <int> __global__ void k(int* p) { *p = 1; }")
    failed = ptxrt.check(source, arch="sm_80", max_registers=1, compile={"names": ["k<1>"]})
    assert not failed
    assert [each.rule for each in failed.diagnostics] == ["max-registers"]
    assert "k&lt;1&gt;" in failed._repr_html_()
    assert str(failed).startswith("failed: ")
