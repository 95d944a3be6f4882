// The TUNING and WINNERS_ONLY arguments of ptxrt_add_kernels().
#pragma once

#include "request.hpp"

namespace ptxrt::embed {

/// The digest that a tuning of the request's source, with its options, would record.
std::string code_digest_of(const Request& request);

/// Returns the tuning results to embed, if any. For WINNERS_ONLY, leaves in the request just the
/// variants that won with this code, and throws if none did.
std::string apply_tuning(Request& request, const std::string& code_digest);

}  // namespace ptxrt::embed
