// A probe is one form of an instruction that a whole warp, a copy engine or a texture unit carries
// out, on fixed data.
#pragma once

#include <functional>
#include <ostream>

#include "differential/instructions/samples.hpp"
#include "ptxrt/context.hpp"

namespace ptxrt::test {

struct Probe {
  std::string label;
  std::function<Values(const Context&)> run;
};

struct ProbeFamily {
  std::string_view name;
  std::vector<Probe> (*probes)();
};

inline std::ostream& operator<<(std::ostream& out, const ProbeFamily& family) {
  return out << family.name;
}

constexpr std::string_view probe_header = ".version 8.4\n.target sm_90a\n.address_size 64\n";

std::vector<Probe> mma_probes();
std::vector<Probe> sparse_mma_probes();
std::vector<Probe> wmma_probes();
std::vector<Probe> wgmma_probes();
std::vector<Probe> matrix_move_probes();
std::vector<Probe> tensor_load_probes();
std::vector<Probe> tensor_store_probes();
std::vector<Probe> im2col_probes();
std::vector<Probe> interleaved_probes();
std::vector<Probe> texture_probes();
std::vector<Probe> cube_map_probes();
std::vector<Probe> mipmap_probes();
std::vector<Probe> surface_probes();
std::vector<Probe> fetch_form_probes();
std::vector<Probe> surface_update_probes();
std::vector<Probe> size_query_probes();

}  // namespace ptxrt::test
