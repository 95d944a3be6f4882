// The headers that ptxrt supplies to NVRTC, so that it takes the device code that nvcc takes.
#pragma once

#include "compile/job.hpp"

namespace ptxrt::detail {

/// Adds to the job's in-memory headers:
///  - for <cstdint>, <cmath> and their like a stand-in, unless the user has a header of that name;
///  - a mended copy of each of the user's headers that has a byte-order mark or CR line ends;
///  - <ptxrt/record_writer.hpp>.
void supply_headers(CompileJob& job, const std::vector<std::filesystem::path>& include_dirs);

/// Whether ptxrt has a stand-in for the standard header with this name.
bool has_stand_in(std::string_view name);

/// Changes the job's headers to avoid errors in `log` that nvcc would not give, and returns whether
/// there was a change to make. These changes could break other sources, so they wait for the error.
bool work_around(CompileJob& job, std::string_view log);

}  // namespace ptxrt::detail
