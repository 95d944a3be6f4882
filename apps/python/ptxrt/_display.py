"""Reports as text, and as tables in a notebook."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Sequence
from html import escape

from ptxrt._core import (
    CheckResult,
    CompileReport,
    Diagnostic,
    Inspection,
    KernelResources,
    LoadReport,
    TuneReport,
)

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200
_MOST_TRIALS = 50


def fields_text(record: object) -> str:
    kind = type(record)
    names = [name for name, member in vars(kind).items() if isinstance(member, property)]
    fields = ", ".join(f"{name}={_SHORT.repr(getattr(record, name))}" for name in names)
    return f"{kind.__name__}({fields})"


def _table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        texts = ("" if cell is None else escape(str(cell)) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return (
        f"<table><caption>{escape(caption)}</caption>"
        f"<thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    )


def _notes(diagnostics: Sequence[Diagnostic | str]) -> str:
    return "".join(f"<pre>{escape(str(each))}</pre>" for each in diagnostics if each)


_RESOURCES = ("kernel", "registers", "spill bytes", "stack bytes", "shared bytes")


def _resources(kernel: KernelResources) -> list[int | None]:
    return [kernel.registers, kernel.spill_bytes, kernel.stack_bytes, kernel.shared_bytes]


def report_html(report: LoadReport | CompileReport) -> str:
    caption = str(report).partition("\n")[0]
    rows = ([kernel.name, *_resources(kernel)] for kernel in report.kernels)
    return _table(caption, _RESOURCES, rows) + _notes(report.diagnostics)


def _subject(inspection: Inspection) -> str:
    return inspection.image.name + (f" for {inspection.arch}" if inspection.arch else "")


def inspection_text(inspection: Inspection) -> str:
    kernels = (f"  {kernel.resources}" for kernel in inspection.kernels)
    return "\n".join([_subject(inspection), *kernels, *map(str, inspection.diagnostics)])


def inspection_html(inspection: Inspection, verdict: str = "") -> str:
    rows = []
    for kernel in inspection.kernels:
        best = max(kernel.occupancy, key=lambda each: each.fraction, default=None)
        occupancy = best and f"{best.fraction:.0%} at {best.threads_per_block} threads"
        rows.append([kernel.signature.demangled, *_resources(kernel.resources), occupancy])
    table = _table(verdict + _subject(inspection), (*_RESOURCES, "best occupancy"), rows)
    return table + _notes(inspection.diagnostics)


def _verdict(result: CheckResult) -> str:
    return "passed: " if result.ok else "failed: "


def check_text(result: CheckResult) -> str:
    return _verdict(result) + inspection_text(result.inspection)


def check_html(result: CheckResult) -> str:
    return inspection_html(result.inspection, _verdict(result))


def tuning_html(report: TuneReport) -> str:
    shown = report.trials[:_MOST_TRIALS]
    names = list(dict.fromkeys(name for trial in shown for name in trial.variant))
    rows = (
        [
            *map(trial.variant.get, names),
            f"{trial.ms:.4g}" if trial.status == "measured" else None,
            trial.status,
            trial.reason,
        ]
        for trial in shown
    )
    caption = f"{len(shown)} of {len(report.trials)} trials, fastest first"
    return _table(caption, (*names, "ms", "status", "reason"), rows) + _notes([report.warning])
