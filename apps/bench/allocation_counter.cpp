#include "allocation_counter.hpp"

#include <cstdlib>
#include <new>

namespace {

std::size_t& counter() {
  thread_local std::size_t count = 0;
  return count;
}

}  // namespace

std::size_t ptxrt::bench::allocation_count() { return counter(); }

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++counter();
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
