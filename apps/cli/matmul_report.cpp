#include "matmul_report.hpp"

#include <sstream>

#include "json.hpp"
#include "support/format.hpp"

namespace ptxrt::cli {
namespace {

std::string verdict_in_words(const MatmulRequest& request, const matrix::Verdict& verdict,
                             std::size_t element_count) {
  if (!verdict.first_bad) {
    std::string words =
        support::format("correct: matches {} (the largest error is {:.2g}% of its tolerance)",
                        request.reference(), 100 * verdict.worst_ratio);
    if (verdict.inconclusive_count == 0) return words;
    return words + support::format("; but in {} of {} elements, rounding could hide a missing term",
                                   verdict.inconclusive_count, element_count);
  }
  using matrix::shortest;
  const matrix::Mismatch& bad = *verdict.first_bad;
  return support::format(
      "wrong: C at {}row {}, column {} (from 0) is {}, but {} has {} (tolerance {:.2g}{}); {}{} of "
      "{} elements differ",
      bad.product ? support::format("matrix {}, ", *bad.product) : "", bad.row, bad.column,
      request.in_double ? shortest(bad.actual) : shortest(static_cast<float>(bad.actual)),
      request.reference(), shortest(bad.expected), bad.tolerance,
      bad.exact ? " around the exact sum, " + shortest(*bad.exact) : "",
      verdict.is_sampled ? "at least " : "", verdict.bad_count, element_count);
}

}  // namespace

MatmulReport::MatmulReport(const MatmulRequest& request, Output& output,
                           std::optional<LibwbRecords> libwb)
    : request_(request),
      output_(output),
      libwb_(std::move(libwb)),
      phases_(std::source_location::current()) {}

void MatmulReport::log(const std::string& message, Timestamp timestamp) {
  if (libwb_) return libwb_->logger("Trace", message, timestamp);
  output_.text << message << std::endl;
}

void MatmulReport::log_lines(const std::function<void(Output&)>& show, Timestamp timestamp) {
  std::stringstream text;
  Output captured{text, output_.json, output_.colour && !libwb_};
  show(captured);
  for (std::string line; std::getline(text, line);) log(line, timestamp);
}

void MatmulReport::finish(std::string name, std::string kind, Timestamp end) {
  phases_.finish(std::move(name), std::move(kind), end);
  if (libwb_) libwb_->timer(phases_.finished().back());
}

void MatmulReport::show_problem(const Device& device, const MatmulShape& shape,
                                std::optional<std::size_t> batch) {
  describe(json(), device);
  json().update({{"dtype", request_.in_double ? "f64" : "f32"},
                 {"m", shape.m},
                 {"n", shape.n},
                 {"k", shape.k},
                 {"batch", or_null(batch)}});
  log("device: " + to_string(device));
  log(support::format("A is {} x {}, B is {} x {}{}", shape.m, shape.k, shape.k, shape.n,
                      batch ? support::format(", in a batch of {}", *batch) : ""));
}

void MatmulReport::show_kernel(const std::string& name, const Selection& selection) {
  log_lines([&](Output& output) { cli::show_kernel(name, selection, output); });
}

void MatmulReport::keep_tuning(const TuneReport& report) {
  log_lines([&](Output& output) { request_.tuning.keep(report, output); });
}

Status MatmulReport::show_verdict(const matrix::Verdict& verdict, std::size_t element_count) {
  std::ostream nowhere(nullptr);
  Output plain{libwb_ ? nowhere : output_.text, output_.json, false};
  const std::string words = verdict_in_words(request_, verdict, element_count);
  plain.text << "time:\n";
  phases_.show(plain);
  plain.text << words << '\n';

  json()["correct"] = verdict.correct();
  json()["compared_with"] = request_.reference();
  json()["inconclusive_elements"] = verdict.inconclusive_count;
  json()["first_mismatch"] = nullptr;
  if (const auto& bad = verdict.first_bad) {
    json()["first_mismatch"] = {{"row", bad->row},
                                {"column", bad->column},
                                {"actual", bad->actual},
                                {"expected", bad->expected},
                                {"tolerance", bad->tolerance},
                                {"exact", or_null(bad->exact)},
                                {"matrix", or_null(bad->product)}};
  }
  if (libwb_) libwb_->solution(verdict.correct(), words);
  return verdict.correct() ? Status::yes : Status::no;
}

void MatmulReport::show_failure(const Error& error) {
  if (!libwb_) return;
  libwb_->logger("Error", error.summary(), std::source_location::current());
  libwb_->solution(false, error.summary());
}

}  // namespace ptxrt::cli
