// One square tile of C = A B on the plain FMA units, for any GPU and the emulator.
//
// 256 threads stand in a 16 x 16 grid. Each keeps (Tile / 16)^2 sums in registers, as 4 x 4 patches
// 64 apart, so that it reads shared memory four values at a time and without bank conflicts.
// Slices of A (transposed) and B pass through two shared buffers: the next slice is on its way from
// global memory while this one is multiplied.
//
// Each element is one chain of fused multiply-adds in order of k, so its error is at most
// K u |A||B|, and Inf and NaN land where IEEE arithmetic puts them.
#pragma once

template <class Real, int Tile>
class FmaTile {
 public:
  static constexpr int threads = 256;

  /// Computes tile number `index` of C, counted along the rows. The whole block must call it.
  static __device__ void multiply(size_t index, const Real* a, const Real* b, Real* c, size_t m,
                                  size_t n, size_t k) {
    __shared__ Slices slices[2];
    const size_t tiles_across = (n + Tile - 1) / Tile;
    const size_t top = index / tiles_across * Tile;
    const size_t left = index % tiles_across * Tile;
    const int rows = m - top < Tile ? m - top : Tile;
    const int columns = n - left < Tile ? n - left : Tile;

    Loader loader(a + top * k, b + left, rows, columns, n, k);
    Real sums[span][span] = {};
    loader.fetch(k);
    int buffer = 0;
    for (long long remaining = k; remaining > 0; remaining -= depth, buffer ^= 1) {
      loader.publish(slices[buffer]);
      __syncthreads();
      loader.fetch(remaining - depth);
      accumulate(slices[buffer], sums);
    }
    store(sums, c + top * n + left, rows, columns, n);
  }

 private:
  static constexpr int span = Tile / 16;  // a thread's sums, per side
  static constexpr int loads = 4;         // values of each operand per thread and slice
  static constexpr int depth = threads * loads / Tile;

  struct alignas(16) Quad {
    Real values[4];
  };

  struct alignas(16) Slices {
    Real a[depth][Tile + 4];  // padded, to spread the transposing stores over the banks
    Real b[depth][Tile];
  };

  /// Carries a thread's share of each slice from global to shared memory, by way of registers.
  class Loader {
   public:
    __device__ Loader(const Real* a, const Real* b, int rows, int columns, size_t n, size_t k)
        : a_(a + a_row() * k + a_depth()),
          b_(b + b_depth() * n + b_column()),
          rows_(rows),
          columns_(columns),
          n_(n),
          k_(k) {}

    /// Reads the next slice, as zeros outside the matrices. `remaining` is what is left of K.
    __device__ void fetch(long long remaining) {
      const int valid = remaining < depth ? remaining : depth;
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        const bool in_a = a_row() + i * a_step < rows_ && a_depth() < valid;
        const bool in_b = b_column() < columns_ && b_depth() + i * b_step < valid;
        a_values_[i] = in_a ? a_[i * a_step * k_] : 0;
        b_values_[i] = in_b ? b_[i * b_step * n_] : 0;
      }
      a_ += depth;
      b_ += depth * n_;
    }

    __device__ void publish(Slices& slices) const {
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        slices.a[a_depth()][a_row() + i * a_step] = a_values_[i];
        slices.b[b_depth() + i * b_step][b_column()] = b_values_[i];
      }
    }

   private:
    static constexpr int a_step = threads / depth;
    static constexpr int b_step = threads / Tile;
    static __device__ int a_row() { return threadIdx.x / depth; }
    static __device__ int a_depth() { return threadIdx.x % depth; }
    static __device__ int b_depth() { return threadIdx.x / Tile; }
    static __device__ int b_column() { return threadIdx.x % Tile; }

    const Real* a_;
    const Real* b_;
    int rows_, columns_;
    size_t n_, k_;
    Real a_values_[loads], b_values_[loads];
  };

  /// Where in the tile a thread's i-th row and j-th column lie.
  static __device__ int row_of(int i) { return i / 4 * 64 + threadIdx.x / 16 * 4 + i % 4; }
  static __device__ int column_of(int j) { return j / 4 * 64 + threadIdx.x % 16 * 4 + j % 4; }

  static __device__ void accumulate(const Slices& slices, Real (&sums)[span][span]) {
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      Quad a[span / 4], b[span / 4];
#pragma unroll
      for (int i = 0; i < span; i += 4) {
        a[i / 4] = reinterpret_cast<const Quad&>(slices.a[d][row_of(i)]);
        b[i / 4] = reinterpret_cast<const Quad&>(slices.b[d][column_of(i)]);
      }
#pragma unroll
      for (int i = 0; i < span; ++i) {
#pragma unroll
        for (int j = 0; j < span; ++j) {
          sums[i][j] = fma(a[i / 4].values[i % 4], b[j / 4].values[j % 4], sums[i][j]);
        }
      }
    }
  }

  static __device__ void store(const Real (&sums)[span][span], Real* c, int rows, int columns,
                               size_t n) {
#pragma unroll
    for (int i = 0; i < span; ++i) {
#pragma unroll
      for (int j = 0; j < span; ++j) {
        if (row_of(i) < rows && column_of(j) < columns)
          c[row_of(i) * n + column_of(j)] = sums[i][j];
      }
    }
  }
};
