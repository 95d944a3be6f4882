#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "elements.hpp"
#include "matrix/files.hpp"
#include "support/strings.hpp"

namespace ptxrt::matrix {

std::size_t host_memory_bytes() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* container_limit :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (access(container_limit, R_OK) != 0) continue;
    const std::string text = support::read_file(container_limit);
    bytes =
        std::min(bytes, support::parse_number<std::size_t>(support::trim(text)).value_or(bytes));
  }
  rlimit own{};
  return getrlimit(RLIMIT_AS, &own) == 0 ? std::min<std::size_t>(bytes, own.rlim_cur) : bytes;
}

void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, start, bytes) == nullptr) return;
  madvise(start, bytes - bytes % huge_page, MADV_HUGEPAGE);  // a refusal costs only time
}

}  // namespace ptxrt::matrix
