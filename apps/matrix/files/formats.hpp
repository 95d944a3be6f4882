// Each format's reader and writer. A reader fills the elements of its Reading.
#pragma once

#include "reading.hpp"

namespace ptxrt::matrix {

Shape read_raw(TextReader& text, const Reading& reading);
Shape read_table(TextReader& text, const Reading& reading);
Shape read_matrix_market(TextReader& text, const Reading& reading);
Shape read_npy(const Reading& reading);

void write_raw(const MatrixView& matrix, support::OutputFile& file);
void write_csv(const MatrixView& matrix, support::OutputFile& file);
void write_tsv(const MatrixView& matrix, support::OutputFile& file);
void write_matrix_market(const MatrixView& matrix, support::OutputFile& file);
void write_npy(const MatrixView& matrix, support::OutputFile& file);

}  // namespace ptxrt::matrix
