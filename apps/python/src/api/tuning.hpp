#pragma once

#include "arrays/call.hpp"
#include "base/keywords.hpp"

namespace ptxrt::python {

/// The options of a search that need no arrays, which every tune() takes.
TuneOptions take_search_options(Keywords& keywords);

/// Runs `tune(options)` as the work of `call`, and lets Ctrl-C stop it.
TuneReport run_tuning(Call& call, TuneOptions options,
                      const std::function<TuneReport(const TuneOptions&)>& tune);

}  // namespace ptxrt::python
