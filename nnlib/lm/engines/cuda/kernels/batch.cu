// The start and the end of a step. A graph freezes its arguments, so the step's number lives in
// device memory, and tells each kernel which batch and which rate are meant.
#include "common.cuh"

// A thread per id. A slot of the ring holds B windows, K negatives and 3 dropout keys.
// `outputs` gets the negatives, padded to `rivals` with ones that can never win, then the targets.
KERNEL begin_step(const int* done, int* step, const int* ring, int slots, int B, int C, int K,
                  int rivals, const float* log_expected, int* contexts, int* outputs,
                  float* corrections, int* keys) {
  const int i = thread_id(), size = B * (C + 1);
  const int* slot = ring + size_t(*done % slots) * (size + K + 3);
  if (i == 0) *step = *done + 1;
  if (i < 3) keys[i] = slot[size + K + i];
  if (i < B * C) contexts[i] = slot[i + i / C];
  if (i >= rivals + B) return;
  const bool padding = K <= i && i < rivals;
  const int word = padding ? 0 : i < K ? slot[size + i] : slot[(i - rivals) * (C + 1) + C];
  outputs[i] = word;
  corrections[i] = padding ? 1e4f : K ? log_expected[word] : 0;
}

// One warp.
KERNEL end_step(const int* step, int* done, int B, const float* losses, float* history) {
  float sum = 0;
  LANES(b, B) sum += losses[b];
  sum = warp_sum(sum);
  if (first_lane()) history[*step] = sum / B, *done = *step;
}
