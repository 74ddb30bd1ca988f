// Kernels in which each thread has eight values of a matrix to itself.
#pragma once

#include "common.cuh"

struct Cell {
    u64 offset;
    u32 row, column;
};

INLINE Cell own_cell(u32 width) {
    u32 number = thread_number(), row = number / (width / 8);
    return {u64(number) * 8, row, (number - row * (width / 8)) * 8};
}

KERNEL embed(u32 rows, u32 width, const u32* ids, const u32* places, const float* words, const float* positions,
             const float* segment, bf16* sums) {
    auto [offset, row, column] = own_cell(width);
    if (row >= rows) return;
    store(sums + offset, load(words + u64(ids[row]) * width + column) +
                             load(positions + places[row] * width + column) + load(segment + column));
}

// One value a thread, so that a warp's additions fall into one line of the cache.
KERNEL embed_backward(u32 rows, u32 width, const u32* ids, const u32* places, const bf16* d_sums, float* d_words,
                      float* d_positions) {
    u32 number = thread_number(), row = number / width, column = number - row * width;
    if (row >= rows) return;
    float derivative = d_sums[number];
    atomicAdd(d_words + u64(ids[row]) * width + column, derivative);
    atomicAdd(d_positions + places[row] * width + column, derivative);
}

// `shift` may be null.
KERNEL drop_and_shift(u32 rows, u32 width, const bf16* input, const float* shift, bf16* output, u64 site, Rate rate) {
    auto [offset, row, column] = own_cell(width);
    if (row >= rows) return;
    Eight values = dropped(load(input + offset), rate, row_key(site, row), column);
    store(output + offset, shift ? values + load(shift + offset) : values);
}

INLINE float normal_cdf(float value) { return 0.5f + 0.5f * erff(value * 0.70710678f); }

KERNEL gelu(u32 rows, u32 width, const bf16* input, const float* bias, bf16* output) {
    auto [offset, row, column] = own_cell(width);
    if (row >= rows) return;
    Eight values = load(input + offset) + load(bias + column);
    EACH(index, 8) values.at[index] *= normal_cdf(values.at[index]);
    store(output + offset, values);
}

// Copies the states of some tokens to rows that lie `stride` apart.
KERNEL read_states(u32 rows, u32 width, const u32* tokens, const bf16* hidden, float* states, u32 stride) {
    auto [offset, row, column] = own_cell(width);
    if (row >= rows) return;
    store(states + u64(row) * stride + column, load(hidden + u64(tokens[row]) * width + column));
}

// The tokens must be distinct.
KERNEL read_states_backward(u32 rows, u32 width, const u32* tokens, bf16* d_hidden, const float* d_states,
                            u32 stride) {
    auto [offset, row, column] = own_cell(width);
    if (row >= rows) return;
    bf16* own = d_hidden + u64(tokens[row]) * width + column;
    store(own, load(own) + load(d_states + u64(row) * stride + column));
}
