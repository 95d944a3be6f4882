// A plain C program of cuBLAS calls, to be run with libptxrt_cublas.so preloaded.
//
//   products large | tiny | drawn SEED COUNT
//
// Each case takes turns between the linked function, which the preloaded library answers, and the
// one that dlsym finds in cuBLAS itself. A line has the case, both times in microseconds, and both
// errors against sums in long double.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { max_elements = 1 << 26, pattern_length = 1000003 };

/// The functions of one side.
typedef struct {
  __typeof__(cublasSgemm)* sgemm;
  __typeof__(cublasDgemm)* dgemm;
  __typeof__(cublasGemmStridedBatchedEx)* batched;
  __typeof__(cublasLtMatmul)* lt;
} Side;

typedef struct {
  int is_double, m, n, k, count, transpose_a, transpose_b;
  int through_lt;  ///< Only for a square FP32 product.
} Case;

static Side sides[2];
static cublasHandle_t handle;
static cublasLtHandle_t lt_handle;
static cublasLtMatmulDesc_t lt_operation;
static cublasLtMatrixLayout_t lt_layout;

/// A repeats this pattern, and B repeats it from its middle.
static double pattern[pattern_length];
static void *a[2], *b[2], *c;

#define CHECK(call) check((int)(call), #call)

static void check(int status, const char* call) {
  if (status == 0) return;
  fprintf(stderr, "products: %s returned %d\n", call, status);
  exit(1);
}

static double value_at(size_t index, int is_b, int is_double) {
  const double value = pattern[(index + is_b * (pattern_length / 2)) % pattern_length];
  return is_double ? value : (float)value;
}

static void* upload(int is_b, int is_double) {
  const size_t size = is_double ? sizeof(double) : sizeof(float);
  void* host = malloc(pattern_length * size);
  char* device = NULL;
  for (size_t i = 0; i < pattern_length; ++i) {
    if (is_double) ((double*)host)[i] = value_at(i, is_b, 1);
    if (!is_double) ((float*)host)[i] = (float)value_at(i, is_b, 0);
  }
  CHECK(cudaMalloc((void**)&device, (max_elements + pattern_length) * size));
  for (size_t i = 0; i < max_elements; i += pattern_length)
    CHECK(cudaMemcpy(device + i * size, host, pattern_length * size, cudaMemcpyHostToDevice));
  free(host);
  return device;
}

static void multiply(const Side* side, Case p) {
  static const float floats[] = {1, 0};
  static const double doubles[] = {1, 0};
  const int lda = p.transpose_a ? p.k : p.m;
  const int ldb = p.transpose_b ? p.n : p.k;
  if (p.through_lt) {
    CHECK(side->lt(lt_handle, lt_operation, floats, a[0], lt_layout, b[0], lt_layout, floats + 1, c,
                   lt_layout, c, lt_layout, NULL, NULL, 0, NULL));
  } else if (p.count > 1) {
    const void* one = p.is_double ? (const void*)doubles : floats;
    const void* zero = p.is_double ? (const void*)(doubles + 1) : floats + 1;
    const cudaDataType type = p.is_double ? CUDA_R_64F : CUDA_R_32F;
    CHECK(side->batched(
        handle, p.transpose_a, p.transpose_b, p.m, p.n, p.k, one, a[p.is_double], type, lda,
        p.m * p.k, b[p.is_double], type, ldb, p.k * p.n, zero, c, type, p.m, p.m * p.n, p.count,
        p.is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  } else if (p.is_double) {
    CHECK(side->dgemm(handle, p.transpose_a, p.transpose_b, p.m, p.n, p.k, doubles, a[1], lda, b[1],
                      ldb, doubles + 1, c, p.m));
  } else {
    CHECK(side->sgemm(handle, p.transpose_a, p.transpose_b, p.m, p.n, p.k, floats, a[0], lda, b[0],
                      ldb, floats + 1, c, p.m));
  }
}

/// The relative error of a fresh result, in the 2-norm of `samples` of its elements.
static double error_of(const Side* side, Case p, size_t samples) {
  const size_t size = p.is_double ? sizeof(double) : sizeof(float);
  const size_t m = p.m, n = p.n, k = p.k, elements = m * n * p.count;
  CHECK(cudaMemset(c, 0xFF, elements * size));
  multiply(side, p);
  long double squared_error = 0, squared_norm = 0;
  for (size_t sample = 0; sample < samples; ++sample) {
    const size_t at = sample * 2654435761U % elements;
    const size_t row = at % m, column = at / m % n, product = at / m / n;
    long double exact = 0;
    for (size_t i = 0; i < k; ++i) {
      const size_t in_a = product * m * k + (p.transpose_a ? row * k + i : i * m + row);
      const size_t in_b = product * k * n + (p.transpose_b ? i * n + column : column * k + i);
      exact += (long double)value_at(in_a, 0, p.is_double) * value_at(in_b, 1, p.is_double);
    }
    union {
      float f32;
      double f64;
    } got;
    CHECK(cudaMemcpy(&got, (char*)c + at * size, size, cudaMemcpyDeviceToHost));
    const long double difference = (p.is_double ? got.f64 : got.f32) - exact;
    squared_error += difference * difference;
    squared_norm += exact * exact;
  }
  return sqrt((double)(squared_error / squared_norm));
}

static double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e6 * now.tv_sec + 1e-3 * now.tv_nsec;
}

/// The wall time of one call, among `calls` that run back to back.
static double time_us(const Side* side, Case p, int calls) {
  CHECK(cudaDeviceSynchronize());
  const double start = now_us();
  for (int i = 0; i < calls; ++i) multiply(side, p);
  CHECK(cudaDeviceSynchronize());
  return (now_us() - start) / calls;
}

static int ascending(const void* x, const void* y) {
  return (*(const double*)x > *(const double*)y) - (*(const double*)x < *(const double*)y);
}

/// Prints a case's median times over `rounds` turns of about 1.5 ms.
static void measure(Case p, int rounds, size_t samples) {
  double errors[2], times[2][rounds];
  for (int s = 0; s < 2; ++s) errors[s] = error_of(&sides[s], p, samples);
  const int calls = 2 + (int)(1500 / time_us(&sides[1], p, 2));
  for (int i = 0; i < rounds; ++i) {
    for (int s = 0; s < 2; ++s) times[s][i] = time_us(&sides[s], p, calls);
  }
  for (int s = 0; s < 2; ++s) qsort(times[s], rounds, sizeof(double), ascending);
  printf("%s %dx%dx%dx%d %c%c\t%.3f\t%.3f\t%.2e\t%.2e\n",
         p.through_lt  ? "lt f32"
         : p.is_double ? "f64"
                       : "f32",
         p.count, p.m, p.n, p.k, "NT"[p.transpose_a], "NT"[p.transpose_b], times[0][rounds / 2],
         times[1][rounds / 2], errors[0], errors[1]);
}

static int log_uniform(double least, double most) {
  return (int)(least * pow(most / least, drand48()));
}

/// A product or a batch of 0.2 to 100 GFLOP. In half of them each side is a multiple of 16.
static Case draw(int is_double) {
  for (;;) {
    const int unit = drand48() < 0.5 ? 16 : 1;
    Case p = {.is_double = is_double};
    p.count = drand48() < 0.25 ? log_uniform(2, 16384) : 1;
    p.m = log_uniform(16, 16384) / unit * unit;
    p.n = log_uniform(16, 16384) / unit * unit;
    p.k = log_uniform(16, 16384) / unit * unit;
    p.transpose_a = drand48() < 0.5;
    p.transpose_b = drand48() < 0.5;
    const double flops = 2.0 * p.count * p.m * p.n * p.k;
    const double largest = p.count * fmax(fmax(p.m * p.k, p.k * p.n), p.m * p.n);
    if (flops >= 2e8 && flops <= 1e11 && largest <= max_elements) return p;
  }
}

static void set_up(void) {
  char name[32];
  snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
  void* real = dlopen(name, RTLD_LAZY);
  sides[0] = (Side){cublasSgemm, cublasDgemm, cublasGemmStridedBatchedEx, cublasLtMatmul};
  sides[1] = (Side){dlsym(real, "cublasSgemm_v2"), dlsym(real, "cublasDgemm_v2"),
                    dlsym(real, "cublasGemmStridedBatchedEx"), dlsym(real, "cublasLtMatmul")};
  for (size_t i = 0; i < pattern_length; ++i) pattern[i] = 2 * drand48() - 1;
  for (int is_double = 0; is_double < 2; ++is_double) {
    a[is_double] = upload(0, is_double);
    b[is_double] = upload(1, is_double);
  }
  CHECK(cudaMalloc(&c, max_elements * sizeof(double)));
  CHECK(cublasCreate(&handle));
  CHECK(cublasLtCreate(&lt_handle));
  CHECK(cublasLtMatmulDescCreate(&lt_operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "large") == 0) {
    set_up();
    for (int is_double = 0; is_double < 2; ++is_double) {
      for (int n = 1024; n <= 8192; n *= 2)
        measure((Case){.is_double = is_double, .m = n, .n = n, .k = n, .count = 1}, 5, 256);
    }
  } else if (argc == 2 && strcmp(argv[1], "tiny") == 0) {
    set_up();
    for (int n = 8; n <= 128; n *= 4) {
      CHECK(cublasLtMatrixLayoutCreate(&lt_layout, CUDA_R_32F, n, n, n));
      for (int lt = 0; lt < 2; ++lt)
        measure((Case){.m = n, .n = n, .k = n, .count = 1, .through_lt = lt}, 101, 64);
      CHECK(cublasLtMatrixLayoutDestroy(lt_layout));
    }
  } else if (argc == 4 && strcmp(argv[1], "drawn") == 0) {
    set_up();
    srand48(atol(argv[2]));
    for (int i = 0; i < atoi(argv[3]); ++i) measure(draw(i % 2), 3, 32);
  } else {
    fputs("usage: products large | tiny | drawn SEED COUNT\n", stderr);
    return 2;
  }
  return 0;
}
