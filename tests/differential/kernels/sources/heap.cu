// One launch builds lists with malloc, and in the next other threads walk and free them.
#include "common.cuh"

struct Link {
  Link* next;
  unsigned* words;
  U64 count;
};

__global__ void build_lists(const unsigned* values, Link** lists, unsigned* /*results*/) {
  const unsigned value = values[thread_index()];
  Link* list = nullptr;
  for (unsigned count = 1; count <= 1 + value % 4; ++count) {
    auto* const words = static_cast<unsigned*>(malloc(count * sizeof(unsigned)));
    for (unsigned i = 0; i < count; ++i) words[i] = value >> (count + i);
    list = new Link{list, words, count};
  }
  lists[thread_index()] = list;
}

__global__ void consume_lists(const unsigned* /*values*/, Link** lists, unsigned* results) {
  unsigned checksum = 0;
  for (Link* link = lists[thread_count() - 1 - thread_index()]; link != nullptr;) {
    for (unsigned i = 0; i < link->count; ++i) checksum = mix(checksum, link->words[i]);
    Link* const next = link->next;
    free(link->words);
    delete link;
    link = next;
  }
  results[thread_index()] = checksum;
}
