// Streams, events, launches and graphs. A graph runs its work in the order of its capture, which is
// one of the orders that its dependencies allow.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <map>

#include "calls.hpp"

namespace ptxrt::emulator {
namespace {

struct Queue;

/// For each stream of a capture, how much of its work comes before some point.
using Progress = std::map<const Queue*, std::size_t>;

struct Capture {
  cuuint64_t id;
  std::vector<Operation> operations{};
  Progress queued{};
  bool ended = false;
};

struct Queue {
  Machine* machine;
  int priority;
  std::shared_ptr<Capture> capture{};
  Progress after{};
  CUgraphNode latest = nullptr;  ///< A node's handle is its number, from 1.

  [[nodiscard]] bool is_captured() const { return capture && !capture->ended; }
};

struct Marker {
  bool timing;
  std::optional<std::chrono::steady_clock::time_point> recorded{};
  std::shared_ptr<Capture> capture{};
  Progress after{};
};

using Operations = std::vector<Operation>;

/// Null unless the stream is being captured.
Queue* captured(CUstream stream) {
  auto* queue = reinterpret_cast<Queue*>(stream);
  return !driver::is_implicit(stream) && queue->is_captured() ? queue : nullptr;
}

template <class Object, class Handle>
CUresult destroy(Handle handle) {
  return guarded([&] { delete reinterpret_cast<Object*>(handle); });
}

Operation kernel_operation(CUfunction function, Index3 grid, Index3 block, unsigned shared_bytes,
                           void** arguments) {
  const Kernel* kernel = reinterpret_cast<Kernel*>(function);
  if (shared_bytes > kernel->dynamic_shared_limit) {
    throw Failure(CUDA_ERROR_INVALID_VALUE, "more shared memory than the kernel has opted into");
  }
  std::vector<std::byte> values(kernel->routine->parameter_bytes);
  for (const auto& [slot, offset, size] : kernel->routine->passing.arguments) {
    std::copy_n(static_cast<const std::byte*>(*arguments++), size, values.data() + offset);
  }
  return [=](Machine& machine) {
    std::vector<std::byte> parameters = values;
    try {
      run_grid({machine.model, *kernel, machine.memory, grid, block, shared_bytes, parameters});
    } catch (const Failure& fault) {
      machine.fault = fault;  // The launch itself succeeds, as an asynchronous one would.
    }
    if (kernel->prints) static_cast<void>(std::fflush(stdout));
  };
}

CUresult launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                CUstream stream, void** arguments, void** /*extra*/) {
  return in_context([&](Machine& machine) {
    submit(machine, stream,
           kernel_operation(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                            shared_bytes, arguments));
  });
}

CUresult wait_for(CUstream stream, CUevent event, unsigned /*flags*/) {
  return in_context([&](Machine&) {
    const Marker& marker = *reinterpret_cast<Marker*>(event);
    const bool in_capture = marker.capture && !marker.capture->ended;
    if (!in_capture && marker.recorded && captured(stream) != nullptr) {
      throw Failure(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "");
    }
    if (!in_capture) return;
    if (driver::is_implicit(stream)) throw Failure(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "");
    Queue& queue = *reinterpret_cast<Queue*>(stream);
    if (queue.capture != marker.capture) queue.after.clear();
    queue.capture = marker.capture;
    for (const auto& [other, count] : marker.after)
      queue.after[other] = std::max(queue.after[other], count);
  });
}

void serve_events(driver::Table& table) {
  table.event_create.function = [](CUevent* event, unsigned flags) {
    return in_context([&](Machine&) {
      *event = reinterpret_cast<CUevent>(new Marker{(flags & CU_EVENT_DISABLE_TIMING) == 0});
    });
  };
  table.event_destroy.function = destroy<Marker>;
  table.event_record.function = [](CUevent event, CUstream stream) {
    return in_context([&](Machine&) {
      Marker& marker = *reinterpret_cast<Marker*>(event);
      const Queue* queue = captured(stream);
      marker = queue != nullptr ? Marker{marker.timing, {}, queue->capture, queue->after}
                                : Marker{marker.timing, std::chrono::steady_clock::now()};
    });
  };
  table.event_synchronize.function = report_fault;
  table.event_query.function = report_fault;
  table.event_elapsed.function = [](float* elapsed_ms, CUevent first, CUevent second) {
    return in_context([&](Machine&) {
      const Marker& start = *reinterpret_cast<Marker*>(first);
      const Marker& stop = *reinterpret_cast<Marker*>(second);
      if (!start.timing || !stop.timing || !start.recorded || !stop.recorded) {
        throw Failure(CUDA_ERROR_INVALID_HANDLE, "");
      }
      *elapsed_ms =
          std::chrono::duration<float, std::milli>(*stop.recorded - *start.recorded).count();
    });
  };
}

void serve_captures(driver::Table& table) {
  table.begin_capture.function = [](CUstream stream, CUstreamCaptureMode) {
    return in_context([&](Machine&) {
      static std::atomic<cuuint64_t> captures = 0;
      reinterpret_cast<Queue*>(stream)->capture = std::make_shared<Capture>(Capture{++captures});
    });
  };
  table.capture_info.function = [](CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph*, const CUgraphNode** nodes, std::size_t* count) {
    return in_context([&](Machine&) {
      const Queue* queue = captured(stream);
      *status = queue != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
      if (queue == nullptr) return;
      if (id != nullptr) *id = queue->capture->id;
      if (nodes != nullptr) *nodes = &queue->latest;
      if (count != nullptr) *count = queue->latest != nullptr ? 1 : 0;
    });
  };
  table.end_capture.function = [](CUstream stream, CUgraph* graph) {
    return in_context([&](Machine&) {
      const Queue& queue = *reinterpret_cast<Queue*>(stream);
      queue.capture->ended = true;
      if (queue.after != queue.capture->queued)
        throw Failure(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "");
      *graph = reinterpret_cast<CUgraph>(new Operations(std::move(queue.capture->operations)));
    });
  };
}

}  // namespace

void submit(Machine& machine, CUstream stream, Operation operation) {
  Queue* queue = captured(stream);
  if (queue == nullptr) return operation(machine);
  Capture& capture = *queue->capture;
  capture.operations.push_back(std::move(operation));
  queue->after[queue] = ++capture.queued[queue];
  queue->latest = std::bit_cast<CUgraphNode>(capture.operations.size());
}

void serve_streams(driver::Table& table) {
  table.stream_create.function = [](CUstream* stream, unsigned, int priority) {
    return in_context([&](Machine& machine) {
      constexpr int most_urgent = -5;
      *stream =
          reinterpret_cast<CUstream>(new Queue{&machine, std::clamp(priority, most_urgent, 0)});
    });
  };
  table.stream_destroy.function = destroy<Queue>;
  table.stream_priority.function = [](CUstream stream, int* priority) {
    return guarded([&] { *priority = reinterpret_cast<Queue*>(stream)->priority; });
  };
  table.stream_context.function = [](CUstream stream, CUcontext* context) {
    return guarded(
        [&] { *context = reinterpret_cast<CUcontext>(reinterpret_cast<Queue*>(stream)->machine); });
  };
  table.stream_synchronize.function = report_fault;
  table.stream_query.function = report_fault;
  table.stream_wait.function = wait_for;
  table.launch.function = launch;
  serve_events(table);
}

void serve_graphs(driver::Table& table) {
  serve_captures(table);
  table.graph_destroy.function = destroy<Operations>;
  table.instance_destroy.function = destroy<Operations>;
  table.instantiate.function = [](CUgraphExec* instance, CUgraph graph, unsigned long long) {
    return in_context([&](Machine&) {
      *instance =
          reinterpret_cast<CUgraphExec>(new Operations(*reinterpret_cast<Operations*>(graph)));
    });
  };
  table.instance_launch.function = [](CUgraphExec instance, CUstream) {
    return in_context([&](Machine& machine) {
      for (const Operation& operation : *reinterpret_cast<Operations*>(instance)) {
        if (!machine.fault) operation(machine);
      }
    });
  };
  table.instance_set_kernel.function = [](CUgraphExec instance, CUgraphNode node,
                                          const CUDA_KERNEL_NODE_PARAMS* k) {
    return in_context([&](Machine&) {
      reinterpret_cast<Operations*>(instance)->at(reinterpret_cast<std::size_t>(node) - 1) =
          kernel_operation(k->func, {k->gridDimX, k->gridDimY, k->gridDimZ},
                           {k->blockDimX, k->blockDimY, k->blockDimZ}, k->sharedMemBytes,
                           k->kernelParams);
    });
  };
}

}  // namespace ptxrt::emulator
