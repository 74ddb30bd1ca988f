// Sums over all tokens: the gradients of biases and gains. A block of 256 threads takes 64 rows of 128 columns.
#pragma once

#include "rows.cuh"

template <typename Term> INLINE void add_to_columns(u32 rows, u32 width, float* totals, Term term) {
    __shared__ float shares[16][128];
    u32 across = threadIdx.x % 16 * 8, down = threadIdx.x / 16, first = blockIdx.y * 128;
    Eight share = splat(0);
    EACH(step, 4) {
        u32 row = blockIdx.x * 64 + step * 16 + down;
        if (row < rows && first + across < width) share = share + term(u64(row), first + across);
    }
    if (!totals) return;
    __syncthreads();
    EACH(index, 8) shares[down][across + index] = share.at[index];
    __syncthreads();
    if (threadIdx.x < 128 && first + threadIdx.x < width) {
        float total = 0;
        EACH(row, 16) total += shares[row][threadIdx.x];
        atomicAdd(totals + first + threadIdx.x, total);
    }
}

KERNEL sum_columns(u32 rows, u32 width, const bf16* d_rows, u32 stride, float* totals) {
    add_to_columns(rows, width, totals, [&](u64 row, u32 column) { return load(d_rows + row * stride + column); });
}

// `totals` holds the gains' gradient, then the shifts'.
KERNEL sum_norm_columns(u32 rows, u32 width, const bf16* d_rows, const bf16* normalised, float* totals) {
    add_to_columns(rows, width, totals, [&](u64 row, u32 column) {
        return load(d_rows + row * width + column) * load(normalised + row * width + column);
    });
    add_to_columns(rows, width, totals + width,
                   [&](u64 row, u32 column) { return load(d_rows + row * width + column); });
}

// In place. `d_bias` may be null.
KERNEL gelu_backward(u32 rows, u32 width, bf16* __restrict__ d_rows, const bf16* __restrict__ input,
                     const float* __restrict__ bias, float* d_bias) {
    add_to_columns(rows, width, d_bias, [&](u64 row, u32 column) {
        u64 offset = row * width + column;
        Eight values = load(input + offset) + load(bias + column), own = load(d_rows + offset);
        EACH(index, 8) {
            float value = values.at[index];
            own.at[index] *= normal_cdf(value) + value * 0.39894228f * __expf(-0.5f * value * value);
        }
        store(d_rows + offset, own);
        return own;
    });
}
