// Listing the images in the toolkit's own libraries, beside cuobjdump. Needs no GPU.
#include <algorithm>
#include <iostream>

#include "bench.hpp"
#include "ptxrt/inspect.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/stopwatch.hpp"
#include "support/strings.hpp"

namespace ptxrt::bench {

void images_suite(const Report& report) {
  const CompilerInfo& nvrtc = nvrtc_info();
  // scripts/test.sh puts cuobjdump beside this program if the toolkit lacks it.
  auto cuobjdump = nvrtc.path.parent_path() / "../bin/cuobjdump";
  if (!support::is_file(cuobjdump))
    cuobjdump = std::filesystem::read_symlink("/proc/self/exe").replace_filename("cuobjdump");
  for (const std::string name : {"libcublas.so", "libcublasLt.so"}) {
    const auto library =
        nvrtc.path.parent_path() / (name + "." + std::to_string(nvrtc.version.major));
    if (!support::is_file(library) || !support::is_file(cuobjdump)) {
      std::cerr << "ptxrt-bench: skipping " << name << ", since it or cuobjdump is missing\n";
      continue;
    }

    std::size_t images = 0;
    const auto peer = [&] {
      const support::Stopwatch stopwatch;
      const std::string list =
          support::run_program(cuobjdump, {"--list-elf", "--list-ptx", library});
      images = std::ranges::count(list, '\n');
      return stopwatch.elapsed_ms();
    };
    peer();
    for (const bool with_kernels : {false, true}) {
      const auto ours = [&] {
        const support::Stopwatch stopwatch;
        const Image file = Image::read(library);
        const auto listed = with_kernels ? inspect(file, {.arch = 90, .every_image = true}).images
                                         : list_images(file, {.arch = 90});
        if (listed.size() != images) throw std::logic_error("cuobjdump lists other images");
        return stopwatch.elapsed_ms();
      };
      const Medians times = interleave(3, ours, peer, 0);
      report({.name = "images " + name,
              .peer = "cuobjdump",
              .ours_ms = times.ours_ms,
              .peer_ms = times.peer_ms,
              .labels = {{"listing", with_kernels ? "images and their kernels" : "images"}},
              .figures = {{"images", static_cast<double>(images)}}});
    }
  }
}

}  // namespace ptxrt::bench
