#include "matrix/npy.hpp"

#include <cmath>

#include "files/sample_file.hpp"

namespace ptxrt::test {
namespace {

using matrix::ElementType;
using matrix::NpyHeader;

/// Written by make.py in that folder.
std::string by_numpy(const char* name) {
  return support::read_file(source_dir() / "tests/files/numpy" / name);
}

std::string npy_with(const std::string& type, const std::string& shape,
                     std::string_view data = "") {
  const auto text = "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}\n";
  return "\x93NUMPY" + std::string{1, 0, static_cast<char>(text.size()), 0} + text +
         std::string(data);
}

TEST(Npy, EachTypeAndOrderGivesTheSameMatrix) {
  SampleFile file("M.NPY");
  for (const char* name :
       {"f8.npy", "f4_big_fortran.npy", "i2_big.npy", "i8_fortran_version_3.npy"}) {
    EXPECT_EQ(file.read(by_numpy(name)), matrix_of(2, 3, {1., -2., 3., 4., 5., -300.})) << name;
    EXPECT_EQ(file.read<int>(by_numpy(name)), matrix_of(2, 3, {1, -2, 3, 4, 5, -300})) << name;
  }
}

TEST(Npy, AVectorIsAColumnAndAScalarIsOneByOne) {
  SampleFile file("m.npy");
  EXPECT_EQ(file.read(by_numpy("f2_vector.npy")),
            matrix_of(4, 1, {1.5, -65504., 0x1p-24, HUGE_VAL}));
  EXPECT_EQ(file.read<std::uint64_t>(by_numpy("u8_scalar.npy")), matrix_of(1, 1, {UINT64_MAX}));
  EXPECT_EQ(file.read(by_numpy("bool_row.npy")), matrix_of(1, 2, {1., 0.}));
  EXPECT_EQ(file.read(npy_with("\"|i1\"", "(1L,2L)", "\x7F\x80")), matrix_of(1, 2, {127., -128.}));
}

TEST(Npy, WhatIsWrittenIsWhatNumPyWrites) {
  const ScratchFolder folder;
  matrix::MatrixWriter(folder / "m.npy").write(matrix_of(2, 3, {1., -2., 3., 4., 5., -300.}));
  EXPECT_EQ(folder.read("m.npy"), by_numpy("f8.npy"));
}

TEST(Npy, AHeaderIsParsedAndBuiltOnItsOwn) {
  const NpyHeader header{2, 3, ElementType::of<float>(), std::endian::big, true, 128};
  const std::string bytes = by_numpy("f4_big_fortran.npy").substr(0, 128);
  EXPECT_EQ(matrix::parse_npy_header(bytes, "m.npy"), header);
  EXPECT_EQ(matrix::build_npy_header(header), bytes);
}

TEST(Npy, RoundingIsThatOfTheStoredType) {
  SampleFile file("m.npy");
  const auto rounding = [&](const char* name, double value) {
    file.read(by_numpy(name));
    return file.digits.rounding(value);
  };
  EXPECT_EQ(rounding("f8.npy", 1.5), 0x1p-53);
  EXPECT_EQ(rounding("f4_big_fortran.npy", -4), 0x1p-22);
  EXPECT_EQ(rounding("f2_vector.npy", 1), 0x1p-11);
  EXPECT_EQ(rounding("f2_vector.npy", 0), 0x1p-25);
  EXPECT_EQ(rounding("i2_big.npy", 300), 0);
}

TEST(Npy, WhatCannotBeReadIsRefusedByName) {
  const std::string good = by_numpy("f8.npy");
  expect_refusals(
      "m.npy",
      {{"", "m.npy: the file is empty"},
       {"1,2\n", "m.npy: not a NumPy file"},
       {"PK\3\4", "m.npy: this is an .npz archive"},
       {"\x93NUMPY\4......", "m.npy: .npy version 4 is not known"},
       {"\x93NUMPY\2......", "m.npy: the header is damaged: its length"},
       {good.substr(0, 100), "m.npy: the file ends within its header"},
       {good.substr(0, 175), "m.npy: the header promises 2 x 3 values of f64 in 48 bytes, but 47"},
       {good + good, "m.npy: the header promises 2 x 3 values of f64 in 48 bytes, but 224"},
       {npy_with("'<f8'", "(9999999, 9999999)"), "m.npy: the header promises"},
       {npy_with("'<f8'", "(4294967296, 4294967296)"), "m.npy: 4294967296 x 4294967296 is more"},
       {npy_with("'<f8'", "(-1,)"), "m.npy: the header is damaged: expected a size"},
       {npy_with("'<f8'", "(1, 2, 3)"), "m.npy: the array has 3 dimensions"},
       {npy_with("'<c16'", "(1,)"), "m.npy: complex matrices are not supported"},
       {npy_with("'|O'", "(1,)"), "m.npy: elements of type '|O' are not supported"},
       {npy_with("[('a', '<f8')]", "(1,)"), "m.npy: structured arrays are not supported"}});
}

TEST(Npy, AValueThatDoesNotFitIsRefusedWithItsPlace) {
  SampleFile file("m.npy");
  EXPECT_EQ(file.refusal<std::int8_t>(by_numpy("f4_big_fortran.npy")),
            "m.npy: -300 at row 1, column 2 (from 0) does not fit in i8");
  EXPECT_THAT(file.refusal<int>(by_numpy("f2_vector.npy")), HasSubstr("1.5 at row 0"));
  EXPECT_THAT(file.refusal<float>(npy_with("'<f8'", "()", "~~~~~~~~")), HasSubstr("fit in f32"));
}

}  // namespace
}  // namespace ptxrt::test
