// The style sheet and the script of inspect's page.
#pragma once

#include <string_view>

namespace ptxrt::detail::page {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --line: #8884; --dim: #777; --error: #d33; --warning: #b70; --note: #38c; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 90rem; margin: 2rem auto; padding: 0 1rem; }
h1, h3, td { overflow-wrap: anywhere; }
h3, code, pre, .code { font-family: ui-monospace, monospace; }
section { border-top: 1px solid var(--line); }
section, .code { content-visibility: auto; contain-intrinsic-size: auto 22rem; }
.side { display: flex; flex-wrap: wrap; gap: 1rem 3rem; align-items: start; margin-bottom: 1rem; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .1rem 1.2rem .1rem 0; }
th { color: var(--dim); font-weight: normal; white-space: nowrap; }
figure { margin: 0; width: 30rem; max-width: 100%; }
figcaption { color: var(--dim); font-size: 13px; }
svg text { fill: var(--dim); font-size: 11px; }
svg line { stroke: var(--line); }
svg polyline { fill: none; stroke: var(--dim); }
.warps { color: #38c; } .registers { color: #d60; } .shared_memory { color: #2a6; }
.blocks { color: #a5c; } .barriers { color: #c49; }
circle { fill: currentColor; }
.code { font-size: 13px; overflow-x: auto; tab-size: 4; border: 1px solid var(--line); }
.code div { white-space: pre; }
.code i { display: inline-block; width: 6ch; margin-right: 2ch; text-align: right; font-style: normal; color: var(--dim); user-select: none; }
.code .marked { background: #d332; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px; margin: .4rem 0; padding: .2rem .8rem; border-left: 3px solid; }
pre.error { border-color: var(--error); } pre.warning { border-color: var(--warning); } pre.note { border-color: var(--note); }
.code pre { margin-left: 8ch; }
#kernels { width: 100%; font-size: 13px; margin-bottom: 2rem; }
#kernels thead th { position: sticky; top: 0; background: Canvas; border-bottom: 1px solid var(--line); }
#kernels button { font: inherit; color: inherit; background: none; border: 0; padding: 0; cursor: pointer; }
#kernels [aria-sort=ascending] button::after { content: " \25B2"; }
#kernels [aria-sort=descending] button::after { content: " \25BC"; }
#kernels td:first-child { font-family: ui-monospace, monospace; }
#kernels :is(td, th):not(:first-child) { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
#kernels tbody tr:hover { background: #8882; }
summary { cursor: pointer; margin-bottom: .5rem; }
.lines { width: 100%; table-layout: fixed; font: 12px/1.4 ui-monospace, monospace; margin-bottom: 1rem; }
.lines td { border-top: 1px solid var(--line); padding: .3rem .8rem .3rem 0; }
.lines td div { max-height: 17em; overflow: auto; white-space: pre; }
.lines small { display: block; color: var(--dim); font-size: inherit; }
.spills, #kernels .spills { color: var(--error); font-weight: bold; }
mark { background: #d334; color: inherit; }
)";

/// Sorts the table of kernels by the column whose heading is clicked; figures go largest first.
constexpr std::string_view script = R"(
const table = document.getElementById("kernels");
table.tHead.addEventListener("click", event => {
  const heading = event.target.closest("th");
  const column = heading.cellIndex;
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : column === 0;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const collator = new Intl.Collator("en", {numeric: true});
  const order = (a, b) => collator.compare(a.cells[column].textContent, b.cells[column].textContent);
  const rows = [...table.tBodies[0].rows].sort((a, b) => ascending ? order(a, b) : order(b, a));
  for (const row of rows) table.tBodies[0].append(row);
});
)";

/// The SHA-256 of `script`, in base64. The page's security policy lets no other script run.
constexpr std::string_view script_hash = "ciozvCIOcxFJ47R57nDEyVRLsOJdhibQCILHPNqDJa8=";

}  // namespace ptxrt::detail::page
