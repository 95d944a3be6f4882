// Fuzz targets, for libFuzzer and for the seeded tests. Each runs one reader of users' files, and
// then uses its result. Whatever the bytes, a reader may only return or throw an InputError.
#pragma once

#include <string_view>

namespace ptxrt::test {

/// Each returns whether the input was accepted, and throws std::logic_error for a broken invariant.
bool exercise_ptx(std::string_view bytes);
bool exercise_binary(std::string_view bytes);
bool exercise_container(std::string_view bytes);
bool exercise_raw(std::string_view bytes);
bool exercise_csv(std::string_view bytes);
bool exercise_mtx(std::string_view bytes);
bool exercise_npy(std::string_view bytes);

/// No log is refused, so this returns whether a kernel's registers and spills were found in it.
bool exercise_log(std::string_view bytes);

/// Loads PTX and runs its kernels. Any Error counts as a refusal.
bool exercise_emulator(std::string_view bytes);

}  // namespace ptxrt::test
