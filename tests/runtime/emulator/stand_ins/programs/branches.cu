// Built for per-thread default streams. It captures a graph whose two branches write the same word
// unless there is an argument, and then launches from two threads.
#include <cstdio>
#include <thread>

__global__ void store(int* word, int value) { *word = value; }

int main(int count, char**) {
  int* words;
  cudaStream_t side;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaMallocManaged(&words, 4 * sizeof(int));
  cudaStreamCreate(&side);
  cudaEventCreate(&event);

  cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal);
  cudaEventRecord(event);
  cudaStreamWaitEvent(side, event);
  store<<<1, 1>>>(words, 1);
  store<<<1, 1, 0, side>>>(words + (count > 1), 2);
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(nullptr, event);
  cudaStreamEndCapture(nullptr, &graph);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, nullptr);

  std::thread first([=] { store<<<1, 1>>>(words + 2, 3); });
  std::thread second([=] { store<<<1, 1>>>(words + 3, 4); });
  first.join();
  second.join();
  std::printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
  for (int i = 0; i < 4; ++i) std::printf(" %d", words[i]);
}
