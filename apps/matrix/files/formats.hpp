// Each format's reader and writer. A reader fills the elements of its ReadState.
#pragma once

#include "matrix/npy.hpp"
#include "read_state.hpp"

namespace ptxrt::matrix {

Shape read_raw(TextReader& text, const ReadState& state);
Shape read_table(TextReader& text, const ReadState& state);
Shape read_matrix_market(TextReader& text, const ReadState& state);
Shape read_octave(TextReader& text, const ReadState& state);
Shape read_npy(ByteSource source, const ReadState& state);

/// Whether the file was written by Octave's `save`. `start` is at the start of the file.
bool has_octave_header(TextReader start);

NpyHeader read_npy_header(ByteSource& source, const std::string& name, bool takes_batches);

void write_raw(const MatrixView& matrix, support::OutputFile& file);
void write_csv(const MatrixView& matrix, support::OutputFile& file);
void write_tsv(const MatrixView& matrix, support::OutputFile& file);
void write_matrix_market(const MatrixView& matrix, support::OutputFile& file);
void write_npy(const MatrixView& matrix, support::OutputFile& file);

}  // namespace ptxrt::matrix
