// Files as pandas, R, Octave and NumPy write them: the right matrix, or the option that settles it.
#include "files/sample_file.hpp"

namespace ptxrt::test {
namespace {

using matrix::TableOptions;
using testing::Contains;
using testing::Not;

Matrix<double> two_rows() { return matrix_of(2, 2, {1.5, -2., 30.25, 4.}); }
Matrix<double> one_column() { return matrix_of(2, 1, {1.5, 30.25}); }
Matrix<double> one_row() { return matrix_of(1, 2, {1.5, -2.}); }

struct Doubtful {
  const char* content;
  const char* option;  ///< What the note or the refusal must suggest.
  TableOptions settled;
  Matrix<double> meant;
};

/// Without options, the reader must name `option`; with `settled`, it must be right and sure.
void expect_settled(const char* name, std::initializer_list<Doubtful> cases) {
  for (const auto& [content, option, settled, meant] : cases) {
    SampleFile file(name);
    try {
      file.read(content);
    } catch (const InputError& error) {
      file.notes.emplace_back(error.what());
    }
    EXPECT_THAT(file.notes, Contains(HasSubstr(option))) << content;
    file.table = settled;
    EXPECT_EQ(file.read(content), meant) << content;
    EXPECT_THAT(file.notes, Not(Contains(HasSubstr("--")))) << content;
  }
}

TEST(Dialects, PandasLabelsThatLookLikeValuesAreQuestioned) {
  const TableOptions header{.header_lines = 1};
  const TableOptions index{.index_columns = 1};
  const TableOptions commas{.decimal_mark = ','};
  expect_settled(
      "m.csv",
      {{"0\n1.5\n30.25\n", "--header-lines 1", header, one_column()},
       {"0\n8\n3\n", "--header-lines 1", header, matrix_of(2, 1, {8., 3.})},
       {"0,1\n8,3\n5,2\n", "--header-lines 1", header, matrix_of(2, 2, {8., 3., 5., 2.})},
       {"1990,2000\n1.5,-2.0\n30.25,4.0\n", "--header-lines 1", header, two_rows()},
       {"0,1.5,-2.0\n1,30.25,4.0\n", "--index-columns 1", index, two_rows()},
       {"0,1.5,-2.0\n", "--index-columns 1", index, one_row()},
       {"3,0.5\n8,1.0\n9,2.0\n", "--index-columns 1", index, matrix_of(3, 1, {.5, 1., 2.})},
       {"id,a,b\n0,1.5,-2.0\n1,30.25,4.0\n", "--index-columns 1", index, two_rows()},
       {"id,a,b\nx,1.5,-2.0\ny,30.25,4.0\n", "--index-columns 1", index, two_rows()},
       {"x,1.5,-2.0\ny,30.25,4.0\n", "--index-columns 1", index, two_rows()},
       {"day,a,b\n2024-01-31,1.5,-2\n2024-02-01,30.25,4\n", "--index-columns 1", index, two_rows()},
       {",0,1\n5,1.5,-2.0\n3,30.25,4.0\n", "--index-columns 1", index, two_rows()},
       {"id,0,1\n5,1.5,-2.0\n3,30.25,4.0\n", "--header-lines 1", {1, 1}, two_rows()},
       {",,a,b\nx,1,1.5,-2\nx,2,30.25,4\n", "--index-columns", {.index_columns = 2}, two_rows()},
       {"price\n1,5\n30,25\n", "--decimal-mark comma", commas, one_column()},
       {"0\n1,5\n30,25\n", "--decimal-mark comma", {1, {}, ','}, one_column()},
       {"\"1,500\",\"-2,000\"\n", "--decimal-mark comma", commas, one_row()}});
}

TEST(Dialects, WhatRLeavesOpenIsQuestioned) {
  const TableOptions index{.index_columns = 1};
  const TableOptions commas{.decimal_mark = ','};
  expect_settled("m.csv", {{"\"x\"\n1,5\n30,25\n", "--decimal-mark comma", commas, one_column()},
                           {"\"x\"\n1,5\n30,25\n",
                            "--decimal-mark point",
                            {.decimal_mark = '.'},
                            matrix_of(2, 2, {1., 5., 30., 25.})}});
  expect_settled("m.txt",
                 {{"\"7\" 1.5 -2\n\"3\" 30.25 4\n", "--index-columns 1", index, two_rows()},
                  {"a b\n1 1.5 -2\n2 30.25 4\n", "--index-columns 1", index, two_rows()},
                  {" 0 1\n0 1.5 -2.0\n", "--header-lines 1 --index-columns 1", {1, 1}, one_row()},
                  {"a b\n1 1.5 -2\n", "--index-columns 1", index, one_row()},
                  {"1,5\n30,25\n", "--decimal-mark comma", commas, one_column()},
                  {"2 2\n1.5 -2\n30.25 4\n", "--header-lines 1", {1}, two_rows()}});
  SampleFile file("m.txt");
  file.table = commas;
  EXPECT_EQ(file.read("\"a\" \"b\"\n\"1\" 1,5 -2\n\"2\" 30,25 4\n"), two_rows());
}

TEST(Dialects, RowNamesOfRAreSkipped) {
  SampleFile file("m.txt");
  for (const char* content : {"\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 30.25 4\n",
                              "\"a\"\t\"b\"\n\"one\"\t1.5\t-2\n\"two\"\t30.25\t4\n",
                              "\"1990\",\"2000\"\n\"9\",1.5,-2\n\"4\",30.25,4\n",
                              "\"a\";\"b\"\n\"1\";1,5;-2\n\"2\";30,25;4\n"}) {
    EXPECT_EQ(file.read(content), two_rows()) << content;
    EXPECT_THAT(file.notes, Contains(HasSubstr("row names"))) << content;
  }
  EXPECT_EQ(file.read("\"a\" \"b\"\n\"1\" 1.5 -2\n"), one_row());
  EXPECT_EQ(file.read("\"x\"\n\"1\" 1.5\n\"2\" 30.25\n"), one_column());
}

TEST(Dialects, AnOptionAlsoSaysThatLabelsAreValues) {
  SampleFile file("m.csv");
  file.table = {.header_lines = 0, .index_columns = 0};
  EXPECT_EQ(file.read("0,1\n1,0.5\n"), matrix_of(2, 2, {0., 1., 1., .5}));
  EXPECT_THAT(file.notes, IsEmpty());
  EXPECT_THAT(file.refusal("a,b\n1,2\n"), HasSubstr("'a' is not a number"));
}

TEST(Dialects, AnOptionThatDoesNotFitTheFileIsRefused) {
  SampleFile file("m.csv");
  file.table = {.header_lines = 2};
  EXPECT_THAT(file.refusal("a\n1\n"), HasSubstr("--header-lines is 2, but the file has only 2"));
  file.table = {.index_columns = 2};
  EXPECT_THAT(file.refusal("1,2\n3,4\n"), HasSubstr("no values beside its index"));
  file.table = {.decimal_mark = ','};
  EXPECT_THAT(file.refusal("1.500;2\n"), HasSubstr("has a point, but --decimal-mark is comma"));
}

TEST(Dialects, NumPysTextIsATable) {
  EXPECT_EQ(SampleFile("m.txt").read("# a b\n1.5000e+00 -2.0000e+00\n3.0250e+01 4.0000e+00\n"),
            two_rows());
}

std::string saved_by_octave(const std::string& type, const std::string& rest) {
  return "# Created by Octave 9.2.0\n# name: m\n# type: " + type + "\n" + rest + "\n\n";
}

TEST(Dialects, OctavesHeaderSaysHowToReadTheValues) {
  const std::string sides = "# rows: 2\n# columns: 3\n";
  for (const char* name : {"m.txt", "m.csv", "m.dat"}) {
    SampleFile file(name);
    const auto read = [&](const char* type, const std::string& rest) {
      return file.read(saved_by_octave(type, rest));
    };
    const auto expected = matrix_of(2, 3, {8., 0., 0., 0., 9., 0.});
    EXPECT_EQ(read("matrix", sides + " 8 0 0\n 0 9 0\n"), expected);
    EXPECT_EQ(read("sparse matrix", "# nnz: 2\n" + sides + "1 1 8\n2 2 9\n"), expected);
    EXPECT_EQ(read("diagonal matrix", sides + "8\n9\n"), expected);
    EXPECT_EQ(read("int32 matrix", "# ndims: 2\n 2 3\n  8\n  0\n  0\n  9\n  0\n  0\n"), expected);
    EXPECT_EQ(read("scalar", "2.5\n"), matrix_of(1, 1, {2.5}));
  }
  EXPECT_EQ(SampleFile("m.csv").read("# name: run\n# type: trial\n1.5,-2\n"), one_row());
}

TEST(Dialects, WhatOctaveSavesBesideOneMatrixIsRefused) {
  SampleFile file("m.txt");
  const auto refusal = [&](const char* type, const std::string& rest) {
    return file.refusal(saved_by_octave(type, rest));
  };
  const std::string sides = "# rows: 1\n# columns: 2\n";
  EXPECT_THAT(refusal("double_range", "# base, limit, increment\n1 5 1"), HasSubstr("csvwrite"));
  EXPECT_THAT(refusal("permutation matrix", "# size: 2\n# orient: c\n2\n1"), HasSubstr("csvwrite"));
  EXPECT_THAT(refusal("complex matrix", sides + " (1,2) (3,4)"), HasSubstr("complex"));
  EXPECT_THAT(refusal("matrix", "# ndims: 3\n 1 1 2\n 1\n 2"), HasSubstr("3 dimensions"));
  EXPECT_THAT(refusal("matrix", sides + " 1"), HasSubstr("ends before the matrix"));
  EXPECT_THAT(refusal("sparse matrix", "# nnz: 1\n" + sides + "1 3 5"), HasSubstr("1 and 2"));
  EXPECT_THAT(refusal("matrix", sides + " 1 2\n\n# name: n\n# type: matrix\n" + sides + " 3 4"),
              HasSubstr("save one variable"));
}

}  // namespace
}  // namespace ptxrt::test
