// Lanes of a warp call different functions, through a table of pointers and through virtual tables.
#include "common.cuh"

using Operation = unsigned (*)(unsigned, unsigned);

__device__ unsigned sum(unsigned a, unsigned b) { return a + b; }
__device__ unsigned product(unsigned a, unsigned b) { return a * (b | 1); }
__device__ unsigned distance(unsigned a, unsigned b) { return a > b ? a - b : b - a; }

__device__ Operation operations[] = {sum, product, distance, mix};

class Shape {
 public:
  __device__ virtual U64 area() const = 0;
  __device__ virtual U64 cost(int rate) const { return area() * rate; }
};

class Square : public Shape {
 public:
  __device__ explicit Square(U64 side) : side_(side) {}
  __device__ U64 area() const override { return side_ * side_; }

 private:
  U64 side_;
};

class Triangle : public Shape {
 public:
  __device__ Triangle(unsigned base, unsigned height) : base_(base), height_(height) {}
  __device__ U64 area() const override { return U64{base_} * height_ / 2; }
  __device__ U64 cost(int rate) const override { return Shape::cost(rate) + base_; }

 private:
  unsigned base_;
  unsigned height_;
};

__device__ __noinline__ U64 quote(const Shape& shape) { return shape.cost(7) - shape.area(); }

__global__ void indirect_calls(const unsigned* values, unsigned* results) {
  Column column(results);
  const unsigned value = values[thread_index()];
  unsigned result = value;
  for (int step = 0; step < 6; ++step)
    result = operations[(value >> 2 * step) % 4](result, value >> step);
  column.put(result);

  const Square square(value % 1000);
  const Triangle triangle(value % 777, value % 555);
  const Shape* const shapes[] = {&square, &triangle};
  column.put(quote(*shapes[value >> 31]));
}
