//! Which stored source or webhook an entry of a settings file continues, after its name or its address was edited.

use uuid::Uuid;

/// What is stored in place of an address, which may hold a secret.
pub(crate) fn address_hash(address: &str) -> [u8; 16] {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, address.as_bytes()).into_bytes()
}

/// Takes from `stored` the one that each of `entries` continues. A test is tried on all entries before the next,
/// weaker one.
pub(crate) fn take_continued<Stored, Entry>(
    stored: &mut Vec<Stored>,
    entries: &[Entry],
    tests: &[fn(&Stored, &Entry) -> bool],
) -> Vec<Option<Stored>> {
    let mut continued: Vec<Option<Stored>> = entries.iter().map(|_| None).collect();
    for is_same in tests {
        for (place, entry) in continued.iter_mut().zip(entries).filter(|(place, _)| place.is_none()) {
            *place = stored.iter().position(|it| is_same(it, entry)).map(|at| stored.remove(at));
        }
    }
    continued
}
