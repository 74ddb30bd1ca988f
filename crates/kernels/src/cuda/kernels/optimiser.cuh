#pragma once

#include "common.cuh"

// One total for each warp, so that every machine of a job finds the same norm.
KERNEL sum_squares(u64 count, const float* values, float* totals) {
    float total = 0;
    for (u64 offset = thread_number() * 8; offset < count; offset += u64(gridDim.x) * blockDim.x * 8) {
        Eight own = load(values + offset);
        total += sum(own * own);
    }
    total = sum_across<32>(total);
    if (threadIdx.x % 32 == 0) totals[thread_number() / 32] = total;
}

// As adamw.rs, and it also rounds the new parameters for the next products. `moments` holds the first, then the
// second.
KERNEL adamw(u64 count, float* parameters, bf16* rounded, float* gradient, float* moments, float gradient_scale,
             float first_decay, float second_decay, float shrink, float step_size, float correction, float epsilon) {
    u64 offset = thread_number() * 8;
    if (offset >= count) return;
    Eight derivative = load(gradient + offset) * splat(gradient_scale), own = load(parameters + offset);
    Eight first = load(moments + offset) * splat(first_decay) + derivative * splat(1 - first_decay);
    Eight second = load(moments + count + offset) * splat(second_decay) + derivative * derivative * splat(1 - second_decay);
    EACH(index, 8) {
        own.at[index] =
            own.at[index] * shrink - step_size * first.at[index] / (sqrtf(second.at[index]) * correction + epsilon);
    }
    store(parameters + offset, own);
    store(rounded + offset, own);
    store(gradient + offset, splat(0));
    store(moments + offset, first);
    store(moments + count + offset, second);
}
