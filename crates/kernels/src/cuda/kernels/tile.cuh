// Sixteen tokens of one attention head in a warp's registers, and their products on the tensor cores.
//
// `mma` wants each thread to hold pairs of columns that lie eight apart. A thread holds eight neighbours instead,
// which it can load at once: the order of the columns does not matter, so long as every tile has the same.
#pragma once

#include "common.cuh"

struct Sequence {
    u32 start, length;
};

// This thread's two rows are `own_row(0)` and `own_row(1)`.
INLINE u32 own_row(int half) { return threadIdx.x % 32 / 4 + 8 * half; }
INLINE u32 quarter() { return threadIdx.x % 4; }

template <int W> struct Tile {
    u32 pairs[2][W / 8];
};

// Rows past the sequence's end repeat its last.
template <int W> INLINE Tile<W> load_tile(const bf16* head, u32 stride, Sequence sequence, u32 first) {
    Tile<W> tile;
    EACH(half, 2) EACH(part, W / 32) {
        u64 token = sequence.start + min(first + own_row(half), sequence.length - 1);
        uint4 bits = __ldg(reinterpret_cast<const uint4*>(head + token * stride + 32 * part + 8 * quarter()));
        u32* pairs = tile.pairs[half] + 4 * part;
        pairs[0] = bits.x, pairs[1] = bits.y, pairs[2] = bits.z, pairs[3] = bits.w;
    }
    return tile;
}

template <int W> INLINE Tile<W> operator+(Tile<W> tile, const Tile<W>& bias) {
    EACH(half, 2) EACH(slot, W / 8) {
        u32& pair = tile.pairs[half][slot];
        asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(pair) : "r"(0x3f803f80u), "r"(bias.pairs[0][slot]));
    }
    return tile;
}

INLINE void multiply_add(float (&sums)[4], const u32 (&left)[4], u32 upper, u32 lower) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                 "{%0,%1,%2,%3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(upper), "r"(lower));
}

INLINE u32 transposed(u32 pair) {
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
    return pair;
}

// Sixteen by sixteen values, of which this thread has four in each of its two rows.
struct Square {
    float blocks[2][4];

    INLINE float& at(int half, int place) { return blocks[place / 2][2 * half + place % 2]; }
    static INLINE u32 column(int place) { return 8 * (place / 2) + 2 * quarter() + place % 2; }
};

// Each row of `left` with each row of `right`.
template <int W> INLINE Square dot_products(const Tile<W>& left, const Tile<W>& right) {
    Square square = {};
    EACH(step, W / 16) EACH(block, 2) {
        int slot = 2 * step;
        u32 own[4] = {left.pairs[0][slot], left.pairs[1][slot], left.pairs[0][slot + 1], left.pairs[1][slot + 1]};
        multiply_add(square.blocks[block], own, right.pairs[block][slot], right.pairs[block][slot + 1]);
    }
    return square;
}

// A tile in f32.
template <int W> struct Sums {
    float slots[W / 8][4] = {};

    INLINE void add_weighted(Square weights, const Tile<W>& rows) {
        u32 own[4];
        EACH(index, 4) {
            own[index] = pack(weights.at(index % 2, index / 2 * 2), weights.at(index % 2, index / 2 * 2 + 1));
        }
        EACH(slot, W / 8) {
            multiply_add(slots[slot], own, transposed(rows.pairs[0][slot]), transposed(rows.pairs[1][slot]));
        }
    }

    INLINE void scale(int half, float factor) { EACH(slot, W / 8) EACH(index, 2) slots[slot][2 * half + index] *= factor; }

    INLINE void write(bf16* head, u32 stride, Sequence sequence, u32 first) const {
        EACH(half, 2) EACH(part, W / 32) {
            Eight values;
            EACH(index, 8) values.at[index] = slots[4 * part + index / 2][2 * half + index % 2];
            u32 row = first + own_row(half);
            if (row < sequence.length) {
                store(head + u64(sequence.start + row) * stride + 32 * part + 8 * quarter(), values);
            }
        }
    }
};
