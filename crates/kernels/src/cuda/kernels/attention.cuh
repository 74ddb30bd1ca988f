// Attention over sequences laid end to end. A warp takes sixteen tokens of one head past the rest of their
// sequence, and the weights never reach memory (Dao et al., FlashAttention).
//
// The keys' bias is left out: it adds the same to each of a query's scores, which a softmax ignores.
#pragma once

#include "tile.cuh"

// What the backward pass needs of one query in one head.
struct alignas(16) Note {
    float log_total, mean_gradient;
    u32 key;
};

template <int W> struct Head {
    Sequence sequence;
    u32 first, width, offset;
    const bf16 *all_queries, *keys_values;
    Tile<W> query_bias, value_bias;

    static constexpr float scale = W == 64 ? 0.125f : 0.17677670f;
    static constexpr float scale_in_base_2 = scale * 1.44269504f;

    // Each tile is three numbers: its sequence's start and length, and its own first row.
    INLINE Head(const u32* tile, const bf16* queries, const bf16* keys_values, const bf16* query_biases,
                const bf16* value_biases)
        : sequence{tile[0], tile[1]}, first(tile[2]), width(gridDim.y * W), offset(blockIdx.y * W),
          all_queries(queries), keys_values(keys_values),
          query_bias(load_tile<W>(query_biases + offset, 0, sequence, 0)),
          value_bias(load_tile<W>(value_biases + offset, 0, sequence, 0)) {}

    INLINE Tile<W> rows(const bf16* matrix, u32 from) { return load_tile<W>(matrix + offset, width, sequence, from); }
    INLINE Tile<W> queries(u32 from) { return rows(all_queries, from) + query_bias; }
    INLINE Tile<W> keys(u32 from) { return load_tile<W>(keys_values + offset, 2 * width, sequence, from); }
    INLINE Tile<W> values(u32 from) {
        return load_tile<W>(keys_values + width + offset, 2 * width, sequence, from) + value_bias;
    }
    INLINE u64 note_of(u32 row) { return u64(sequence.start + min(row, sequence.length - 1)) * gridDim.y + blockIdx.y; }
    INLINE bool writes_note(int half) { return quarter() == 0 && first + own_row(half) < sequence.length; }
};

// `site` is that of head 0. `notes` may be null.
template <int W> INLINE void attend(Head<W> head, bf16* context, Note* notes, u64 site, Rate rate) {
    Tile<W> queries = head.queries(head.first);
    Sums<W> sums;
    float top[2] = {-INFINITY, -INFINITY}, total[2] = {};
    u32 key[2];
    site ^= u64(4 ^ (4 + blockIdx.y)) << 40;
    EACH(half, 2) key[half] = row_key(site, head.sequence.start + head.first + own_row(half));
    for (u32 from = 0; from < head.sequence.length; from += 16) {
        Tile<W> keys = head.keys(from), values = head.values(from);
        Square scores = dot_products(queries, keys);
        EACH(half, 2) {
            // A repeated last key cannot change the maximum.
            float highest = top[half];
            EACH(place, 4) highest = fmaxf(highest, scores.at(half, place) *= head.scale_in_base_2);
            EACH(gap, 2) highest = fmaxf(highest, __shfl_xor_sync(~0u, highest, gap + 1));
            float fade = exp2f(top[half] - highest);
            top[half] = highest, total[half] *= fade;
            sums.scale(half, fade);
            EACH(place, 4) {
                u32 column = from + Square::column(place);
                float weight = column < head.sequence.length ? exp2f(scores.at(half, place) - highest) : 0.0f;
                total[half] += weight;
                scores.at(half, place) = rate.threshold ? weight * kept(rate, key[half], column) : weight;
            }
        }
        sums.add_weighted(scores, values);
    }
    EACH(half, 2) {
        total[half] = sum_across<4>(total[half]);
        sums.scale(half, 1 / total[half]);
        if (notes && head.writes_note(half)) {
            notes[head.note_of(head.first + own_row(half))] = {top[half] + log2f(total[half]), 0, key[half]};
        }
    }
    sums.write(context + head.offset, head.width, head.sequence, head.first);
}

// Also completes the notes, for `attend_to_keys`.
template <int W>
INLINE void attend_to_queries(Head<W> head, const bf16* context, const bf16* d_context, Note* notes, bf16* d_queries,
                              Rate rate) {
    Tile<W> queries = head.queries(head.first), output = head.rows(context, head.first);
    Tile<W> d_output = head.rows(d_context, head.first);
    Note own[2];
    EACH(half, 2) {
        float total = 0;
        EACH(slot, W / 8) {
            u32 left = output.pairs[half][slot], right = d_output.pairs[half][slot];
            total += low(left) * low(right) + high(left) * high(right);
        }
        Note& note = notes[head.note_of(head.first + own_row(half))];
        own[half] = {note.log_total, sum_across<4>(total), note.key};
        if (head.writes_note(half)) note.mean_gradient = own[half].mean_gradient;
    }
    Sums<W> sums;
    for (u32 from = 0; from < head.sequence.length; from += 16) {
        Tile<W> keys = head.keys(from), values = head.values(from);
        Square scores = dot_products(queries, keys), d_scores = dot_products(d_output, values);
        EACH(half, 2) EACH(place, 4) {
            u32 column = from + Square::column(place);
            float weight = exp2f(scores.at(half, place) * head.scale_in_base_2 - own[half].log_total);
            float d_weight = d_scores.at(half, place) * kept(rate, own[half].key, column) - own[half].mean_gradient;
            d_scores.at(half, place) = column < head.sequence.length ? weight * d_weight * head.scale : 0.0f;
        }
        sums.add_weighted(d_scores, keys);
    }
    sums.write(d_queries + head.offset, head.width, head.sequence, head.first);
}

// Here the warp's own tokens are the keys, and the queries pass by.
template <int W>
INLINE void attend_to_keys(Head<W> head, const bf16* d_context, const Note* notes, bf16* d_keys_values, Rate rate) {
    Tile<W> keys = head.keys(head.first), values = head.values(head.first);
    Sums<W> d_keys, d_values;
    for (u32 from = 0; from < head.sequence.length; from += 16) {
        Tile<W> queries = head.queries(from), d_output = head.rows(d_context, from);
        Square scores = dot_products(keys, queries), d_scores = dot_products(values, d_output);
        EACH(place, 4) {
            u32 query = from + Square::column(place);
            Note note = notes[head.note_of(query)];
            EACH(half, 2) {
                float weight = exp2f(scores.at(half, place) * head.scale_in_base_2 - note.log_total);
                float mask = kept(rate, note.key, head.first + own_row(half));
                weight = query < head.sequence.length ? weight : 0.0f;
                scores.at(half, place) = weight * mask;
                d_scores.at(half, place) = weight * (d_scores.at(half, place) * mask - note.mean_gradient) * head.scale;
            }
        }
        d_values.add_weighted(scores, d_output);
        d_keys.add_weighted(d_scores, queries);
    }
    d_keys.write(d_keys_values + head.offset, 2 * head.width, head.sequence, head.first);
    d_values.write(d_keys_values + head.width + head.offset, 2 * head.width, head.sequence, head.first);
}

#define HEAD_PARAMETERS \
    u32 count, const u32 *tiles, const bf16 *queries, const bf16 *keys_values, const bf16 *query_biases, \
        const bf16 *value_biases
#define WITH_HEAD(function, W, ...) \
    if (u32 tile = thread_number() / 32; tile < count) \
        function(Head<W>(tiles + 3 * tile, queries, keys_values, query_biases, value_biases), __VA_ARGS__)
#define ATTENTION_KERNELS(W) \
    KERNEL attend_##W(HEAD_PARAMETERS, bf16* context, Note* notes, u64 site, Rate rate) { \
        WITH_HEAD(attend, W, context, notes, site, rate); \
    } \
    KERNEL attend_to_queries_##W(HEAD_PARAMETERS, const bf16* context, const bf16* d_context, Note* notes, \
                                 bf16* d_queries, Rate rate) { \
        WITH_HEAD(attend_to_queries, W, context, d_context, notes, d_queries, rate); \
    } \
    KERNEL attend_to_keys_##W(HEAD_PARAMETERS, const bf16* d_context, const Note* notes, bf16* d_keys_values, \
                              Rate rate) { \
        WITH_HEAD(attend_to_keys, W, d_context, notes, d_keys_values, rate); \
    }

ATTENTION_KERNELS(32)
ATTENTION_KERNELS(64)
