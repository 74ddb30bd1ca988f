//! Dropout masks computed from a seed, so that they need no memory and can be replayed.

use crate::Isa;

/// Dropout rates, and the seed that fixes every mask. The default drops nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dropout {
    /// The share of hidden values dropped.
    pub hidden: f32,
    /// The share of attention weights dropped.
    pub attention: f32,
    /// The same seed gives the same masks.
    pub seed: u64,
}

/// A place where dropout acts.
#[derive(Clone, Copy, Debug)]
pub enum Site {
    /// After the embeddings' layer norm.
    Embeddings,
    /// The attention weights of a layer and head.
    Attention(usize, usize),
    /// The output of a layer's attention block.
    AttentionOutput(usize),
    /// The output of a layer's feed-forward block.
    FeedForward(usize),
    /// The input of a task's head.
    Head,
}

/// A value is kept, and scaled, if its hash reaches the threshold.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rate {
    pub threshold: u32,
    pub scale: f32,
}

impl Dropout {
    /// A site's key and rate. `cuda/kernels/common.cuh` makes the same masks from them.
    pub(crate) fn mask(&self, site: Site) -> (u64, Rate) {
        let (rate, layer, place) = match site {
            Site::Embeddings => (self.hidden, 0, 0),
            Site::Head => (self.hidden, 0, 1),
            Site::AttentionOutput(layer) => (self.hidden, layer, 2),
            Site::FeedForward(layer) => (self.hidden, layer, 3),
            Site::Attention(layer, head) => (self.attention, layer, 4 + head),
        };
        let key = split_mix(self.seed) ^ ((layer as u64) << 52) ^ ((place as u64) << 40);
        (key, Rate { threshold: (f64::from(rate) * 2f64.powi(32)) as u32, scale: 1.0 / (1.0 - rate) })
    }

    /// Drops and rescales `values`, which hold one row for each of `tokens`. A mask depends only on the seed,
    /// the site, the token's index in its batch and the column.
    pub fn apply_to_rows(&self, isa: Isa, site: Site, tokens: &[usize], values: &mut [f32]) {
        let (site_key, Rate { threshold, scale }) = self.mask(site);
        if threshold == 0 || values.is_empty() {
            return;
        }
        let width = values.len() / tokens.len();
        isa.run(
            #[inline(always)]
            move || {
                for (&token, row) in tokens.iter().zip(values.chunks_exact_mut(width)) {
                    let key = split_mix(site_key ^ token as u64) as u32;
                    for (column, value) in row.iter_mut().enumerate() {
                        *value *=
                            if scramble(key.wrapping_add(column as u32)) >= threshold { scale } else { 0.0 };
                    }
                }
            },
        );
    }
}

/// The finaliser of SplitMix64.
#[inline(always)]
fn split_mix(state: u64) -> u64 {
    let state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

/// Chris Wellons' `lowbias32`, which vectorises; only its high bits are used.
#[inline(always)]
fn scramble(state: u32) -> u32 {
    let state = (state ^ (state >> 16)).wrapping_mul(0x7feb_352d);
    (state ^ (state >> 15)).wrapping_mul(0x846c_a68b)
}
