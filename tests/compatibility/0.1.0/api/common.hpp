#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <ptxrt/ptxrt.hpp>
#include <sstream>

using namespace ptxrt;
namespace fs = std::filesystem;

using Floats = std::vector<float>;
using Ints = std::vector<int>;

// One macro for every assertion: GoogleTest's printers would double the time of the build.
#define CHECK(...) EXPECT_TRUE(static_cast<bool>(__VA_ARGS__)) << #__VA_ARGS__

/// The parameter of the kernel demo::unpack.
struct Pair {
  float weight;
  int count;
};

inline Context emulator() { return Context(Device::emulator()); }

inline CompileOptions kernel_options() {
  return {.include_dirs = {"include"}, .names = {"add<int, 3>"}};
}

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <class T>
std::string printed(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

inline std::string text_of(const fs::path& file) { return printed(std::ifstream(file).rdbuf()); }

/// The enumerators' names, with spaces between.
template <class Enum>
std::string names_of(std::initializer_list<Enum> values) {
  std::string names;
  for (const Enum value : values) (names += names.empty() ? "" : " ") += to_string(value);
  return names;
}

template <class Expected = Error>
Expected thrown_by(const std::function<void()>& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error;
  }
  throw std::logic_error("nothing was thrown");
}

/// A folder that is removed at the end of the scope.
struct Scratch {
  Scratch() { fs::create_directories(path); }
  ~Scratch() { fs::remove_all(path); }

  fs::path path = fs::temp_directory_path() / ("ptxrt-compatibility-" + std::to_string(getpid()));
};
