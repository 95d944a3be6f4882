#include "files/sample_file.hpp"

namespace ptxrt::test {
namespace {

Matrix<double> clean_table() { return matrix_of(2, 3, {1., 2.5, -3., 400., 5., 6.}); }

TEST(Tables, EveryWayOfSavingGivesTheSameMatrix) {
  for (const char* name : {"m.csv", "M.TSV"}) {
    SampleFile file(name);
    for (const char* content :
         {"1,2.5,-3\n400,5,6", "\uFEFF1,2.5,-3\r\n\r\n400,5,6\r\n \r\n", "1,2.5,-3\r400,5,6\r",
          "1,2.5,-3\n400,5,6,,\n", "1, 2.5 , -3\n 400,5,6 ", "1,\t2.5,\t-3\n400,\t5,\t6",
          "\"1\", \" 2.5\" ,\"-3\"\n\"400\",5,\"6\"", "1\t2.5\t-3\n400\t5\t6\t",
          "  1   2.5  -3\n400     5   6", "1\t2.5\t-3\n400 5\t6", "1;2,5;-3\n400;5;6;",
          "1;2.5;-3\n400;5;6", "1\t2,5\t-3\n400\t5\t6", "1,\"2,5\",-3\n400,5,6",
          "sep=|\n1|2,5|-3\n400|5|6", "+1,.25E1,-3.\n4D2,5e0,+6d+0"}) {
      EXPECT_EQ(file.read(content), clean_table()) << content;
      EXPECT_THAT(file.notes, IsEmpty()) << content;
    }
    for (const bool little_endian : {true, false}) {
      EXPECT_EQ(file.read(in_utf16("1\t2.5\t-3\r\n400\t5\t6\r\n", little_endian)), clean_table());
    }
  }
}

TEST(Tables, ARowStaysARowAndAColumnAColumn) {
  SampleFile file("m.csv");
  EXPECT_EQ(file.read("1,2,3\n"), matrix_of(1, 3, {1., 2., 3.}));
  EXPECT_EQ(file.read("my values\n1\n2\n"), matrix_of(2, 1, {1., 2.}));
  EXPECT_EQ(file.read("sep=;\n1,5\n2\n"), matrix_of(2, 1, {1.5, 2.}));
  EXPECT_EQ(file.read(",0\n0,1.5\n"), matrix_of(1, 1, {1.5}));
}

TEST(Tables, WhatIsSkippedIsReported) {
  constexpr const char* index = "m.csv:1: skipped the first column";
  SampleFile file("m.csv");
  for (const auto& [content, note] : std::initializer_list<Case>{
           {"a,b,c\n1,2.5,-3\n400,5,6", "m.csv:1: skipped the header 'a,b,c'"},
           {"a,b,c\n,m,s\n1,2.5,-3\n400,5,6", "m.csv:2: skipped the header ',m,s'"},
           {"\"a\nb\",\"\"\"\",c\n\n1,2.5,-3\n,,\n400,5,6", "m.csv:5: skipped 1 empty row"},
           {"Run 5; day 3, late\n1,2.5,-3\n400,5,6", "m.csv:1: skipped the title 'Run 5; day 3"},
           {"2x3 matrix,,\n,,\n1,2.5,-3\n400,5,6", "m.csv:1: skipped the title '2x3 matrix,,'"},
           {"Result of run 5\n1 2.5 -3\n400 5 6", "m.csv:1: skipped the title"},
           {"Rows,2\na,b,c\n1,2.5,-3\n400,5,6", "m.csv:1: skipped the title 'Rows,2'"},
           {"# a\n1,2.5,-3\n%7,8,9\n400,5,6", "m.csv:1: skipped 2 comment lines"},
           {"1\t2.5\t-3\n\t\t\n400\t5\t6", "m.csv:2: skipped 1 empty row"},
           {"1,2.5,-3,\r\n400,5,6,\r\n", "m.csv:1: skipped an empty column"},
           {"1\t2.5\t-3\t\n400\t5\t6", "m.csv:1: skipped an empty column"},
           {",a,b,c\n7,1,2.5,-3\n9,400,5,6", index},
           {",0,1,2\n0,1,2.5,-3\n1,400,5,6", index},
           {"\t0\t1\t2\n0\t1\t2.5\t-3\n1\t400\t5\t6", index},
           {";2020;2021;2022\nNew York;1;2,5;-3\nRome;400;5;6", index},
           {",a,b,c\nname,,,\nx,1,2.5,-3\n,400,5,6", index},
           {R"("" "a" "b" "c")"
            "\n\"1\" 1 2.5 -3\n\"2\" 400 5 6",
            index}}) {
    EXPECT_EQ(file.read(content), clean_table()) << content;
    EXPECT_THAT(file.notes, testing::Contains(testing::StartsWith(note))) << content;
  }
}

TEST(Tables, AHeaderSettlesThatNoColumnIsEmpty) {
  SampleFile file("m.csv");
  EXPECT_EQ(file.read("a,b,c,\n1,2.5,-3,\n400,5,6,\n"), clean_table());
  EXPECT_THAT(file.notes, ElementsAre(HasSubstr("skipped the header")));
}

TEST(Tables, AMissingValueIsNotTakenForAnIndex) {
  SampleFile file("m.csv");
  for (const std::string mark : {"n/a", "#N/A", "#DIV/0!"}) {
    EXPECT_EQ(file.refusal(mark + ",2\n3,4"), "m.csv:1:1: '" + mark + "' is not a number");
  }
}

TEST(Tables, ValuesThatMayBeSomethingElseAreReadAndReported) {
  SampleFile file("m.csv");
  EXPECT_EQ(file.read("0,1\n2.5,3"), matrix_of(2, 2, {0., 1., 2.5, 3.}));
  EXPECT_THAT(file.notes, ElementsAre(HasSubstr("m.csv:1: the first row counts the columns")));
  EXPECT_EQ(file.read("id,x\n1,7\n2,9"), matrix_of(2, 2, {1., 7., 2., 9.}));
  EXPECT_THAT(file.notes, testing::Contains(HasSubstr("the first column counts the rows")));
  EXPECT_EQ(file.read("1.125;2"), matrix_of(1, 2, {1.125, 2.}));
  EXPECT_THAT(file.notes, ElementsAre(HasSubstr("the point in '1.125' to mark decimals")));
}

TEST(Tables, OneClearDecimalCommaSettlesTheOthers) {
  SampleFile file("m.tsv");
  EXPECT_EQ(file.read("1,125\t0,250"), matrix_of(1, 2, {1.125, 0.25}));
  EXPECT_DOUBLE_EQ(file.digits.rounding(0.25), 0.0005);
  EXPECT_EQ(file.read("1,125;2,250"), matrix_of(1, 2, {1.125, 2.25}));
}

TEST(Tables, DamageIsRefusedWithItsPlace) {
  expect_refusals(
      "m.csv",
      {{"\n# a\n", "m.csv: the file is empty"},
       {"a,b\n", "m.csv:1: no row of numbers follows"},
       {"1,2,3\n4,5\n", "m.csv:2:4: the row ends after 2 values, but line 1 has 3 values"},
       {"1,2,3\n4,5,\n", "m.csv:2:5: the row ends after 2 values"},
       {"1,2\n4,5,6\n", "m.csv:2:5: the row goes on, but line 1 has 2 values"},
       {"1,,3\n4,5,6", "m.csv:1:3: the cell is empty"},
       {"1\t2\t3\n4\t\t6", "m.csv:2:3: the cell is empty"},
       {"1,2\n,4", "m.csv:2:1: the cell is empty"},
       {"a,b,c\n,1,2\n1,5,6", "m.csv:2:1: the cell is empty"},
       {"1,x,3\n4,5,6", "m.csv:1:3: 'x' is not a number"},
       {"x,2,3\n4,5,6", "m.csv:1:1: 'x' is not a number"},
       {"a,b,c\nx,2\n4,5,6", "m.csv:2:1: 'x' is not a number"},
       {"x,1,2\ny,3,4", "m.csv:1:1: 'x' is not a number; a column of labels"},
       {"NA,NA\n1,2", "m.csv:1:1: 'NA' is not a number"},
       {",NA,NA\n1,2,3", "m.csv:1:1: the cell is empty"},
       {"1.2.3\n4\n", "m.csv:1:1: '1.2.3' is not a number"},
       {"$1,$2\n3,4", "m.csv:1:1: '$1' is not a number"},
       {"1,2\n#DIV/0!,4\n5,6", "m.csv:2:1: '#DIV/0!' is not a number"},
       {"1,2\n3,4\nTotal,6", "m.csv:3:1: 'Total' is not a number"},
       {"1,\"2\n3,4", "m.csv:1:3: '\"2' is not a number"},
       {"1.234,5;2", "m.csv:1:1: '1.234,5' is not a number; write it with a decimal point"},
       {"1,\u22122", R"(m.csv:1:3: '\xE2\x88\x922' is not a number; only ASCII)"},
       {"1 234\t5\n6\t7", "m.csv:1:1: '1 234' is not a number"},
       {",a,b\n0,1,2,3", "m.csv:1:1: the header has 3 cells, but the first row has 4"},
       {"a,b\n1,5,2,5", "m.csv:1:1: the header has 2 cells, but the first row has 4"}});
}

TEST(Tables, AnAmbiguousFileIsRefusedWithTheCause) {
  expect_refusals(
      "m.tsv",
      {{"1,234\t5", "m.tsv:1:1: the comma in '1,234' may mark decimals or thousands"},
       {"5,\"1,234\"", "m.tsv:1:3: the comma in '1,234' may mark decimals or thousands"},
       {"1,5;1.234", "m.tsv:1:5: '1.234' and line 1's '1,5' have different decimal marks"},
       {"1,5\n2,5", "m.tsv: '1,5' is two values, or one with a decimal comma"},
       {",1,2\n3,4,5", "m.tsv:1:1: the cell is empty: either a value is missing, or"},
       {"V1 V2\n1 7 8\n2 9 9", "m.tsv:1:1: this line is a title, or a header that lacks"}});
  EXPECT_THAT(SampleFile("m.csv").refusal("1,5\n2\n"),
              HasSubstr("for decimal commas, give --decimal-mark"));
}

TEST(Tables, AHeaderMayBeLongerThanTheBuffer) {
  std::string header;
  std::string row;
  for (int i = 0; i < 2000; ++i) {
    header += std::string(100, 'a') + "\t";
    row += "7\t";
  }
  EXPECT_EQ(SampleFile("m.tsv").read(header + "\n" + row).columns, 2000);
}

TEST(Tables, PlacesStayRightAcrossTheBuffersEdges) {
  // Five bytes a line put an edge at each of its positions, in the CRLF too.
  std::string lines;
  for (int i = 0; i < 140000; ++i) lines += "1,2\r\n";
  SampleFile file("m.csv");
  EXPECT_EQ(file.refusal(lines + "3,x"), "m.csv:140001:3: 'x' is not a number");
  EXPECT_EQ(file.refusal(in_utf16("1 2\n1" + std::string(200000, ' ') + "x")),
            "m.csv:2:200002: 'x' is not a number");
}

}  // namespace
}  // namespace ptxrt::test
