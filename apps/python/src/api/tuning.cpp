// Tuning's options, reports and saved results.
#include "api/tuning.hpp"

#include "api/bindings.hpp"
#include "base/callback.hpp"
#include "base/record.hpp"

namespace ptxrt::python {

TuneOptions take_search_options(Keywords& keywords) {
  TuneOptions options;
  keywords.take("budget_seconds", options.budget_seconds)
      .take("repeats", options.repeats)
      .take("threads", options.threads)
      .choose("strategy", options.strategy,
              {{"auto", SearchStrategy::automatic},
               {"exhaustive", SearchStrategy::exhaustive},
               {"random", SearchStrategy::random},
               {"bayesian", SearchStrategy::bayesian}})
      .take("max_trials", options.max_trials)
      .take("seed", options.seed)
      .take("flush_l2", options.flush_l2);
  if (const nb::handle given = keywords.find("progress")) {
    options.progress = [callback = Callback("progress", given)](
                           const Trial& trial, std::size_t done, std::size_t total) {
      callback.with([&](nb::handle progress) { progress(Trial(trial), done, total); });
    };
  }
  if (const nb::handle given = keywords.find("stop")) {
    options.stop = [callback = Callback("stop", given)] {
      return callback.with([](nb::handle stop) { return static_cast<bool>(nb::bool_(stop())); });
    };
  }
  if (const nb::handle given = keywords.find("checkpoint")) {
    options.checkpoint = [callback = Callback("checkpoint", given)](const TuneReport& report) {
      callback.with([&](nb::handle checkpoint) { checkpoint(TuneReport(report)); });
    };
  }
  return options;
}

TuneReport run_tuning(Call& call, TuneOptions options,
                      const std::function<TuneReport(const TuneOptions&)>& tune) {
  // A tuning that is stopped keeps its trials, and one that ends by an exception does not.
  const DeferredInterrupt interrupt;
  options.stop = [&interrupt, asked = std::move(options.stop)] {
    const nb::gil_scoped_acquire locked;
    return interrupt.has_come() || (asked && asked());
  };
  TuneReport report;
  call.run([&] { report = tune(options); });
  if (interrupt.has_come()) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    throw nb::python_error();
  }
  return report;
}

void bind_tuning(nb::module_& module) {
  Record<Trial>(module, "Trial", "The outcome of trying one variant.")
      .field("variant", &Trial::variant)
      .field("status", &Trial::status, "Such as 'measured', 'wrong_result' or 'cannot_launch'.")
      .field("ms", &Trial::ms, "The median time, if the variant was measured.")
      .field("reason", &Trial::reason, "Why the variant was rejected.")
      .field("number", &Trial::number, "The trial's place in the search, from 1.")
      .field("runs_ms", &Trial::runs_ms)
      .field("compile_ms", &Trial::compile_ms)
      .printable();
  Record<TuningWinner>(module, "TuningWinner", "The fastest variant for a device and a problem.")
      .field("family", &TuningWinner::family)
      .field("device", &TuningWinner::device)
      .field("arch", &TuningWinner::arch)
      .field("emulated", &TuningWinner::emulated)
      .field("problem", &TuningWinner::problem)
      .field("keys", &TuningWinner::keys)
      .field("variant", &TuningWinner::variant)
      .field("ms", &TuningWinner::ms)
      .field("trials", &TuningWinner::trials, "In the order of the search.");
  Record<TuneReport>(module, "TuneReport", "The result of a tuning.")
      .field("winner", &TuneReport::winner, "None if no variant gave the right result.")
      .field("trials", &TuneReport::trials, "Fastest first, then the unmeasured variants.")
      .field("reference", &TuneReport::reference, "The variant whose output was taken as correct.")
      .field("warning", &TuneReport::warning, "The reasons to doubt the winner.")
      .field("seconds", &TuneReport::seconds)
      .field("strategy", &TuneReport::strategy)
      .field("space", &TuneReport::space, "The number of valid variants, if they were counted.")
      .field("resumed", &TuneReport::resumed)
      .printable()
      .html("tuning_html");

  nb::class_<TuningResults>(module, "TuningResults", "Tuning winners, to save and to ship.")
      .def(nb::init<>())
      .def_static("read", &TuningResults::read, "path"_a, "Reads saved results.")
      .def_static("from_json", &TuningResults::from_json, "text"_a, "name"_a = "<memory>")
      .def("write", &TuningResults::write, "path"_a, "Saves the results as JSON.")
      .def("to_json", &TuningResults::to_json)
      .def("merge", &TuningResults::merge, "other"_a, "Adds other results, and loses no trial.")
      .def_prop_ro("winners", [](const TuningResults& self) { return self.winners(); })
      .def("__repr__", [](const TuningResults& self) {
        return format("<ptxrt.TuningResults with {}>",
                      support::count_of(self.winners().size(), "winner"));
      });
}

}  // namespace ptxrt::python
