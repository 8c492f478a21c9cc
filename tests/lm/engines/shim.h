// Just enough of CUDA to run our kernels on a CPU. It stands in for <cuda_bf16.h>.
// A warp's 32 threads are coroutines, which take turns at each shuffle.
#pragma once
#include <ucontext.h>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>

#define __global__
#define __device__
#define __expf expf
#define __fdividef(a, b) ((a) / (b))

struct __nv_bfloat16 {
  uint16_t bits;
  __nv_bfloat16() = default;
  __nv_bfloat16(float x) {  // to nearest, ties to even
    uint32_t u;
    memcpy(&u, &x, 4);
    bits = x != x ? 0x7fc0 : (u + 0x7fff + (u >> 16 & 1)) >> 16;
  }
  operator float() const {
    const uint32_t u = uint32_t(bits) << 16;
    float x;
    memcpy(&x, &u, 4);
    return x;
  }
};

static struct { unsigned x; } threadIdx, blockIdx, blockDim;
static ucontext_t scheduler, lanes[32];
static bool finished[32];
static int deserted;  // shuffles that read a thread which had left: undefined on a GPU
static std::function<void()> body;

template <class T> T __shfl_sync(unsigned, T x, int source) {
  static T values[32];
  const int lane = threadIdx.x % 32;
  values[lane] = x;
  swapcontext(&lanes[lane], &scheduler);
  deserted += finished[source];
  x = values[source];
  swapcontext(&lanes[lane], &scheduler);
  return x;
}
template <class T> T __shfl_xor_sync(unsigned mask, T x, int d) {
  return __shfl_sync(mask, x, threadIdx.x % 32 ^ d);
}
inline void atomicAdd(float* to, float x) { *to += x; }
inline int atomicExch(int* to, int x) { const int old = *to; *to = x; return old; }

// Warps run from the last to the first, as a kernel may not count on their order.
inline int launch(int grid, int block, std::function<void()> kernel) {
  static char stacks[32][1 << 16];
  body = kernel, blockDim.x = block, deserted = 0;
  for (int warp = grid * block / 32 - 1; warp >= 0; warp--) {
    blockIdx.x = warp * 32 / block;
    for (int lane = 0; lane < 32; lane++) {
      getcontext(&lanes[lane]);
      lanes[lane].uc_stack = {stacks[lane], 0, sizeof stacks[lane]};
      lanes[lane].uc_link = &scheduler, finished[lane] = false;
      makecontext(&lanes[lane], [] { body(), finished[threadIdx.x % 32] = true; }, 0);
    }
    for (bool busy = true; busy;) {
      busy = false;
      for (int lane = 0; lane < 32; lane++) {
        if (finished[lane]) continue;
        threadIdx.x = warp * 32 % block + lane, busy = true;
        swapcontext(&scheduler, &lanes[lane]);
      }
    }
  }
  return deserted;
}
