#pragma once

#include <cuda_bf16.h>

using bf16 = __nv_bfloat16;
using u32 = unsigned int;
using u64 = unsigned long long;

#define KERNEL extern "C" __global__ void
#define INLINE __device__ __forceinline__
#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)

// The masks of dropout.rs, bit for bit.
struct Rate {
    u32 threshold;
    float scale;
};

INLINE u32 row_key(u64 site, u32 token) {
    u64 state = (site ^ token) + 0x9e3779b97f4a7c15ull;
    state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9ull;
    state = (state ^ (state >> 27)) * 0x94d049bb133111ebull;
    return u32(state ^ (state >> 31));
}

INLINE float kept(Rate rate, u32 key, u32 column) {
    u32 state = key + column;
    state = (state ^ (state >> 16)) * 0x7feb352du;
    state = (state ^ (state >> 15)) * 0x846ca68bu;
    return state >= rate.threshold ? rate.scale : 0.0f;
}

INLINE u32 pack(float low, float high) {
    u32 pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

INLINE float low(u32 pair) { return __uint_as_float(pair << 16); }
INLINE float high(u32 pair) { return __uint_as_float(pair & 0xffff0000u); }

struct Eight {
    float at[8];
};

INLINE Eight load(const bf16* from) {
    uint4 bits = *reinterpret_cast<const uint4*>(from);
    return {low(bits.x), high(bits.x), low(bits.y), high(bits.y),
            low(bits.z), high(bits.z), low(bits.w), high(bits.w)};
}

INLINE Eight load(const float* from) {
    float4 front = *reinterpret_cast<const float4*>(from), back = *reinterpret_cast<const float4*>(from + 4);
    return {front.x, front.y, front.z, front.w, back.x, back.y, back.z, back.w};
}

INLINE void store(bf16* to, Eight values) {
    const float* at = values.at;
    *reinterpret_cast<uint4*>(to) =
        make_uint4(pack(at[0], at[1]), pack(at[2], at[3]), pack(at[4], at[5]), pack(at[6], at[7]));
}

INLINE void store(float* to, Eight values) {
    const float* at = values.at;
    *reinterpret_cast<float4*>(to) = make_float4(at[0], at[1], at[2], at[3]);
    *reinterpret_cast<float4*>(to + 4) = make_float4(at[4], at[5], at[6], at[7]);
}

INLINE Eight operator+(Eight left, Eight right) {
    EACH(index, 8) left.at[index] += right.at[index];
    return left;
}

INLINE Eight operator*(Eight left, Eight right) {
    EACH(index, 8) left.at[index] *= right.at[index];
    return left;
}

INLINE Eight splat(float value) { return {value, value, value, value, value, value, value, value}; }

INLINE float sum(Eight values) {
    float total = 0;
    EACH(index, 8) total += values.at[index];
    return total;
}

INLINE Eight dropped(Eight values, Rate rate, u32 key, int column) {
    if (rate.threshold) EACH(index, 8) values.at[index] *= kept(rate, key, column + index);
    return values;
}

// Over each aligned group of `lanes` lanes of a warp.
template <int lanes> INLINE float sum_across(float value) {
    _Pragma("unroll") for (int gap = 1; gap < lanes; gap *= 2) value += __shfl_xor_sync(~0u, value, gap);
    return value;
}

INLINE u64 thread_number() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }
