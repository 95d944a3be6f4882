// Each format's reader and writer. A reader fills the elements of its Reading.
#pragma once

#include "matrix/npy.hpp"
#include "reading.hpp"

namespace ptxrt::matrix {

Shape read_raw(TextReader& text, const Reading& reading);
Shape read_table(TextReader& text, const Reading& reading);
Shape read_matrix_market(TextReader& text, const Reading& reading);
Shape read_octave(TextReader& text, const Reading& reading);
Shape read_npy(ByteSource source, const Reading& reading);

/// Whether the text at whose start `start` is was written by Octave's `save`.
bool has_octave_header(TextReader start);

NpyHeader read_npy_header(ByteSource& source, const std::string& name);

void write_raw(const MatrixView& matrix, support::OutputFile& file);
void write_csv(const MatrixView& matrix, support::OutputFile& file);
void write_tsv(const MatrixView& matrix, support::OutputFile& file);
void write_matrix_market(const MatrixView& matrix, support::OutputFile& file);
void write_npy(const MatrixView& matrix, support::OutputFile& file);

}  // namespace ptxrt::matrix
