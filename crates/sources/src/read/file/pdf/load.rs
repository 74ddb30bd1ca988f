//! Loads a PDF within a bound on memory. Each value in it, even of one byte, takes over a hundred once parsed.

use std::cell::Cell;
use std::fmt::Write;

use lopdf::{Dictionary, Document, LoadOptions, Object, ObjectId, Stream};

use crate::Problem;
use crate::read::budget::Budget;

/// The most that one stream may unpack to.
pub(super) const MAX_STREAM_BYTES: usize = 16 << 20;
const MAX_OBJECTS_IN_STREAM: usize = 100_000;
/// These are parsed, and copied, before they can be counted.
const MAX_VALUES_IN_ONE_PLACE: usize = 400_000;
/// An array or a dictionary reserves room for this many values.
const RESERVED: usize = 4;
/// Ends any string, array or dictionary that is still open, however deep the parser lets it nest.
const BARRIER: [u8; 101] = [b')'; 101];

thread_local! {
    /// How many more values the file may have; `None` once it has had too many. The parser's filter takes no state.
    static VALUES_LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(super) fn load(bytes: &[u8], budget: &Budget) -> Result<Document, Problem> {
    let limit = max_values(budget);
    let too_many = || {
        Problem::malformed(
            "PDF",
            format_args!(
                "it has more than the limit of {limit} values, or a stream of them is damaged or too long"
            ),
        )
    };
    if count_values(bytes) > limit {
        return Err(too_many());
    }
    // Where the file's own index leads to no page, its objects are searched for, as viewers do.
    for force_reconstruct in [false, true] {
        VALUES_LEFT.set(Some(limit));
        let bounded = LoadOptions::with_max_decompressed_size(2 * MAX_STREAM_BYTES);
        let options = LoadOptions { filter: Some(admit), force_reconstruct, ..bounded };
        let pdf = Document::load_mem_with_options(bytes, options)
            .map_err(|error| Problem::malformed("PDF", error))?;
        VALUES_LEFT.get().ok_or_else(too_many)?;
        if pdf.trailer.has(b"Encrypt") {
            return Err(Problem::Refused("it is encrypted; save it without a password"));
        } else if pdf.page_iter().next().is_some() {
            return Ok(pdf);
        }
    }
    Err(Problem::malformed("PDF", "it has no pages"))
}

pub(super) fn max_values(budget: &Budget) -> usize {
    budget.max_bytes / 48
}

/// At least as many as there are. Packed data has few bytes that can start a value.
pub(super) fn count_values(bytes: &[u8]) -> usize {
    let values = |pair: &[u8]| match *pair {
        [_, b'['] | [b'<', b'<'] => RESERVED,
        [_, b'/' | b'(' | b'<'] => 1,
        [b'0'..=b'9', b'0'..=b'9'] => 0,
        [0..=b' ' | b'+' | b'-' | b'.' | b'[' | b']' | b')' | b'>' | b'R' | b'e' | b'l', b'0'..=b'9'] => 1,
        [b'l', b'l'] | [b'u' | b's', b'e'] => 1,
        _ => 0,
    };
    bytes.windows(2).map(values).sum()
}

fn values_in(object: &Object) -> usize {
    let of_fields =
        |fields: &Dictionary| RESERVED + fields.iter().map(|(_, value)| values_in(value)).sum::<usize>();
    match object {
        Object::Array(items) => RESERVED + items.iter().map(values_in).sum::<usize>(),
        Object::Dictionary(fields) => of_fields(fields),
        Object::Stream(stream) => of_fields(&stream.dict),
        _ => 1,
    }
}

/// Leaves out what is not needed, and counts what is kept. Where it gives up, the file is refused.
fn admit(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    // The tags for screen readers are most of a long document's objects.
    let acts =
        |tag: &Dictionary| [&b"URI"[..], b"JS", b"Rect", b"Subtype", b"EF"].iter().any(|key| tag.has(key));
    if object.as_dict().is_ok_and(|tag| tag.has_type(b"StructElem") && !acts(tag)) {
        return None;
    }
    let left = VALUES_LEFT.take()?;
    let mut values = Some(values_in(object)).filter(|values| *values <= MAX_VALUES_IN_ONE_PLACE)?;
    if let Some(stream) = object.as_stream_mut().ok().filter(|stream| stream.dict.has_type(b"ObjStm")) {
        let content = stream.get_plain_content_with_limit(MAX_STREAM_BYTES).ok()?;
        if count_values(&content) > MAX_VALUES_IN_ONE_PLACE.min(left) {
            return None;
        }
        separate(stream, &content)?;
        values += stream.content.len() / 64;
    }
    VALUES_LEFT.set(Some(left.checked_sub(values)?));
    // The parser keeps `object` itself if it is a stream, and else may keep the one that is returned.
    Some((id, if object.as_stream().is_ok() { Object::Null } else { object.clone() }))
}

/// Rewrites a stream of objects so that no two can overlap, which would multiply its values.
fn separate(stream: &mut Stream, content: &[u8]) -> Option<()> {
    let first = stream.dict.get(b"First").and_then(Object::as_i64).ok()?;
    let (index, objects) = content.split_at_checked(first.try_into().ok()?)?;
    let lines = str::from_utf8(index).ok()?.lines().filter_map(|line| line.split('%').next());
    let numbers: Vec<usize> =
        lines.flat_map(str::split_whitespace).map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let mut places: Vec<(usize, usize)> = numbers.chunks_exact(2).map(|pair| (pair[1], pair[0])).collect();
    places.sort_unstable();
    if places.len() > MAX_OBJECTS_IN_STREAM {
        return None;
    }
    let (mut index, mut apart) = (String::new(), Vec::new());
    for (at, &(start, id)) in places.iter().enumerate() {
        let end = places.get(at + 1).map_or(objects.len(), |next| next.0);
        write!(index, "{id} {} ", apart.len()).ok()?;
        apart.extend([objects.get(start..end).unwrap_or_default(), b"\n", &BARRIER].concat());
    }
    stream.dict.set("First", index.len() as i64);
    stream.set_plain_content([index.into_bytes(), apart].concat());
    Some(())
}
