// T1, the description of a tuning job that Kernel Tuner and KTT share.
#pragma once

#include "json_file.hpp"
#include "tuning_job.hpp"

namespace ptxrt::cli {

/// Fills in a job, except for its code. Without `arguments`, it reads just the space and the
/// search.
void read_t1(const std::string& path, TuningJob& job, KernelArguments* arguments);

/// The job's kernel file, with Kernel Tuner's convention for unrolling applied.
Source t1_source(const TuningJob& job);

/// Adds the arguments of a KernelSpecification, and returns the bytes of dynamic shared memory that
/// they ask for. Files are relative to `folder`, and sizes may use `constants`.
std::size_t read_t1_arguments(const JsonField& kernel, const std::filesystem::path& folder,
                              const Variant& constants, TuningJob& job, KernelArguments& arguments);

}  // namespace ptxrt::cli
