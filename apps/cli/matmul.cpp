// ptxrt matmul: its options.
#include "code_options.hpp"
#include "job.hpp"
#include "matmul_report.hpp"
#include "output_names.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace ptxrt::cli {
namespace {

using support::format;

constexpr std::array kernels{MatmulKernel::automatic, MatmulKernel::split, MatmulKernel::mma,
                             MatmulKernel::fma,       MatmulKernel::tiled, MatmulKernel::naive,
                             MatmulKernel::int8};

class MatmulCommand {
 public:
  void declare(Options& options) {
    options.add({"-i,--input", "A,B", "The two matrix files; without them, random ones"}, inputs_);
    options.add({"-e,--expected", "FILE", "The right product; without it, OpenBLAS's"},
                request_.expected);
    options.add({"-o,--output", "FILE", "Where to write the product"}, request_.output);
    options.add(
        {"-t,--type", "", "Ignored; accepted as libwb's programs accept it", false, {"matrix"}},
        libwb_type_);
    options.add({"-s,--session", "ID", "The session_id of libwb's records"}, libwb_session_);
    options.add({"--dtype", "", "The type to compute in; f32 by default", false, {"f32", "f64"}},
                dtype_);
    options.add({"--kernel", "", "auto by default; tiled with --tile or without files", false,
                 names_of(kernels)},
                kernel_);
    options.add({"--tile", "8|16|32", "The tile of tiled and naive; 16 by default"}, tile_);
    request_.tables.declare(options);
    request_.tuning.declare(options);
    options.add({"--device", "N|emulator", "The device to use"}, request_.device);
    declare_jit(options, jit_);
    options.flag("--wb-json", "Print libwb's timer, logger and solution records", libwb_records_);
    options.flag("--distributed", "Share the work among ranks, after mpirun -n RANKS",
                 distributed_);
  }

  Status run(Output& output) {
    std::optional<LibwbRecords> libwb;
    if (libwb_records_) libwb.emplace(libwb_session_, output);
    MatmulReport report(request_, output, std::move(libwb));
    try {
      on_every_rank([this] { complete_request(); });
      return (distributed_ ? multiply_distributed : multiply_locally)(request_, report);
    } catch (const Error& error) {
      report.show_failure(error);
      throw;
    } catch (const std::bad_alloc&) {
      report.show_failure(host_out_of_memory());
      throw;
    }
  }

 private:
  void complete_request() {
    if (distributed_ && request_.tuning.is_asked()) {
      throw Error(ErrorKind::usage,
                  "--tune does not go with --distributed: tune on one device, then pass --tuning");
    }
    request_.inputs = input_files();
    check_output_names({request_.output, request_.tuning.path()},
                       {request_.inputs[0], request_.inputs[1], request_.expected});
    request_.in_double = dtype_ == "f64";
    request_.options = matmul_options();
  }

  [[nodiscard]] MatmulOptions matmul_options() const {
    const bool textbook = (inputs_.empty() && !request_.tuning.any()) || tile_;
    MatmulOptions options{
        .kernel = named(kernels, kernel_)
                      .value_or(textbook ? MatmulKernel::tiled : MatmulKernel::automatic),
        .jit = parse_jit(jit_),
        .tuning = request_.tuning.results()};
    if (!tile_) return options;
    if (options.kernel != MatmulKernel::tiled && options.kernel != MatmulKernel::naive) {
      throw Error(ErrorKind::usage,
                  format("--tile applies to tiled and naive, not to {}", kernel_));
    }
    if (*tile_ != 8 && *tile_ != 16 && *tile_ != 32) {
      throw Error(ErrorKind::usage, format("--tile is {}, but must be 8, 16 or 32", *tile_));
    }
    options.tile = static_cast<unsigned>(*tile_);
    return options;
  }

  [[nodiscard]] std::array<std::string, 2> input_files() const {
    if (inputs_.empty()) {
      request_.tables.require_unused("-i A,B");
      if (request_.expected.empty()) return {};
      throw Error(ErrorKind::usage, "-e needs the inputs too: give -i A,B");
    }
    const auto files = support::split(inputs_, ',');
    if (files.size() != 2 || files[0].empty() || files[1].empty()) {
      throw Error(ErrorKind::usage,
                  format("-i is '{}', but must be two files with a comma between", inputs_));
    }
    return {std::string(files[0]), std::string(files[1])};
  }

  MatmulRequest request_;
  std::string inputs_;
  std::string libwb_type_;
  std::string libwb_session_;
  std::string dtype_;
  std::string kernel_;
  std::optional<std::size_t> tile_;
  std::vector<std::string> jit_;
  bool libwb_records_ = false;
  bool distributed_ = false;
};

}  // namespace

Command matmul_command() {
  return {"matmul", "Multiply two matrices, show what the JIT did, and check the result",
          "ptxrt matmul -i A.raw,B.raw -e C.raw", prepare<MatmulCommand>};
}

}  // namespace ptxrt::cli
