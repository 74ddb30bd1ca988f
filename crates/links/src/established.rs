//! The hosts that browsers have visited much for over a year. There are too many to list, so they are in a Bloom
//! filter. About one other name in a thousand seems to be in it, so it may lower a score but never settle one.

/// The filter that ships.
const BUILT_IN: &[u8] = include_bytes!("../lists/established.bin");
const BITS_PER_NAME: usize = 14;
const PROBES: u64 = 10;

/// The places of a name's bits. The stored filter depends on these exact values.
fn places(name: &str, bytes: usize) -> impl Iterator<Item = (usize, u8)> {
    let fnv = const_fnv1a_hash::fnv1a_hash_str_64(name);
    (1..=PROBES).map(move |probe| {
        let seed = fnv.wrapping_add(probe.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let mixed = (seed ^ (seed >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bit = ((mixed >> 32) * 8 * bytes as u64) >> 32;
        ((bit / 8) as usize, 1 << (bit % 8))
    })
}

/// Whether a host, without its `www.`, is established.
pub(crate) fn contains(name: &str) -> bool {
    places(name, BUILT_IN.len()).all(|(byte, bit)| BUILT_IN[byte] & bit != 0)
}

/// The filter of these distinct names.
pub fn build(names: &[String]) -> Vec<u8> {
    let mut filter = vec![0; (names.len() * BITS_PER_NAME).div_ceil(8).max(1)];
    for name in names {
        for (byte, bit) in places(name, filter.len()) {
            filter[byte] |= bit;
        }
    }
    filter
}
