// Measurements that need a new process, such as of a first call. The benchmark starts itself again.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace ptxrt::bench {

/// `ptxrt-bench --probe NAME MODE` runs a probe, which prints a line of numbers.
constexpr std::string_view probe_flag = "--probe";

/// Runs a probe in a new process, and returns its numbers. It finds `folder` by probe_folder().
std::vector<double> run_probe(std::string_view name, std::string_view mode,
                              const std::filesystem::path& folder);

std::filesystem::path probe_folder();

/// The mode is "on" or "off", for the cache.
void warm_load_probe(std::string_view mode);

/// The mode is "ours" or "peer".
void first_sgemm_probe(std::string_view mode);
void first_spotrf_probe(std::string_view mode);

}  // namespace ptxrt::bench
