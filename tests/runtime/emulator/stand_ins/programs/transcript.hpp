// Prints a line for each call and each check, so that two runs of a program can be compared. A
// program defines `const char* name_of(Result)` before it uses GIVES.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstring>
#include <thread>

inline int mismatches = 0;

inline void transcribe(const char* what, const char* got, const char* expected) {
  const bool matches = std::strcmp(got, expected) == 0;
  std::printf("%s: %s%s%s\n", what, got, matches ? "" : "; MISMATCH, expected ",
              matches ? "" : expected);
  static_cast<void>(std::fflush(stdout));
  if (!matches) ++mismatches;
}

/// Counts the calls of a user object's destructor, which a GPU's driver makes on a thread of its
/// own.
inline std::atomic<int> destructions = 0;

inline void count_destruction(void* /*resource*/) { ++destructions; }

inline bool is_destroyed_soon() {
  for (int i = 0; i < 5000 && destructions == 0; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return destructions == 1;
}

#define GIVES(expected, ...) transcribe(#__VA_ARGS__, name_of(__VA_ARGS__), name_of(expected))
#define WORKS(...) transcribe(#__VA_ARGS__, name_of(__VA_ARGS__), name_of({}))
#define HOLDS(...) transcribe(#__VA_ARGS__, (__VA_ARGS__) ? "true" : "false", "true")
