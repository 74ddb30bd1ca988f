// Layer norm, with the bias, dropout and residual that come before it. A warp holds one row, of at most 1,024.
#pragma once

#include "common.cuh"

#define EACH_PART(part, column) \
    EACH(part, 4) if (u32 column = (32 * part + threadIdx.x % 32) * 8; column < width)

// `bias` and `residual` are both null for the embeddings. With `scales`, `update` is left holding the normalised
// rows, for the backward pass.
KERNEL normalise(u32 rows, u32 width, bf16* update, const float* bias, const bf16* residual, const float* norm,
                 float epsilon, float* scales, bf16* output, u64 site, Rate rate) {
    u32 row = thread_number() / 32, key = row_key(site, row);
    if (row >= rows) return;
    u64 start = u64(row) * width;
    Eight values[4];
    float total = 0, squares = 0;
    EACH_PART(part, column) {
        values[part] = load(update + start + column);
        if (bias) {
            values[part] =
                dropped(values[part] + load(bias + column), rate, key, column) + load(residual + start + column);
        }
        total += sum(values[part]);
    }
    float mean = sum_across<32>(total) / width;
    EACH_PART(part, column) {
        values[part] = values[part] + splat(-mean);
        squares += sum(values[part] * values[part]);
    }
    float scale = rsqrtf(sum_across<32>(squares) / width + epsilon);
    if (scales && threadIdx.x % 32 == 0) scales[row] = scale;
    EACH_PART(part, column) {
        Eight normalised = values[part] * splat(scale);
        if (scales) store(update + start + column, normalised);
        store(output + start + column, normalised * load(norm + column) + load(norm + width + column));
    }
}

// Turns the gradient of the output into that of the residual, in place. `d_update` may be null.
KERNEL normalise_backward(u32 rows, u32 width, bf16* d_rows, const bf16* normalised, const float* scales,
                          const float* gains, bf16* d_update, u64 site, Rate rate) {
    u32 row = thread_number() / 32, key = row_key(site, row);
    if (row >= rows) return;
    u64 start = u64(row) * width;
    Eight own[4], values[4];
    float total = 0, along = 0;
    EACH_PART(part, column) {
        own[part] = load(d_rows + start + column) * load(gains + column);
        values[part] = load(normalised + start + column);
        total += sum(own[part]);
        along += sum(own[part] * values[part]);
    }
    total = sum_across<32>(total) / width;
    along = sum_across<32>(along) / width;
    EACH_PART(part, column) {
        Eight derivative = (own[part] + splat(-total) + values[part] * splat(-along)) * splat(scales[row]);
        store(d_rows + start + column, derivative);
        if (d_update) store(d_update + start + column, dropped(derivative, rate, key, column));
    }
}
