//! JSON in a compressed column.

use std::cell::RefCell;
use std::io::{self, Read};
use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::Compressor;
use zstd::dict::{DecoderDictionary, EncoderDictionary};
use zstd::stream::read::Decoder;

/// The field names and stock phrases of records and claims, without which such short texts compress poorly.
/// Stored data refers to it, so it must never change.
const DICTIONARY: &[u8] = include_bytes!("dictionary.txt");
const LEVEL: i32 = 3;

static FOR_WRITING: LazyLock<EncoderDictionary> =
    LazyLock::new(|| EncoderDictionary::copy(DICTIONARY, LEVEL));
static FOR_READING: LazyLock<DecoderDictionary> = LazyLock::new(|| DecoderDictionary::copy(DICTIONARY));

thread_local! {
    // Making a context costs more than a record does.
    static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) };
    static CONTEXT: RefCell<zstd::zstd_safe::DCtx<'static>> = RefCell::new(zstd::zstd_safe::DCtx::create());
}

pub(crate) fn pack(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let json = serde_json::to_vec(value)?;
    COMPRESSOR.with_borrow_mut(|compressor| match compressor {
        Some(compressor) => compressor.compress(&json),
        None => compressor.insert(Compressor::with_prepared_dictionary(&FOR_WRITING)?).compress(&json),
    })
}

pub(crate) fn unpack<T: DeserializeOwned>(packed: &[u8]) -> io::Result<T> {
    let mut json = Vec::new();
    CONTEXT.with_borrow_mut(|context| {
        let failure = |code| io::Error::other(zstd::zstd_safe::get_error_name(code));
        context.reset(zstd::zstd_safe::ResetDirective::SessionOnly).map_err(failure)?;
        context.ref_ddict(FOR_READING.as_ddict()).map_err(failure)?;
        Decoder::with_context(packed, context).read_to_end(&mut json)
    })?;
    Ok(serde_json::from_slice(&json)?)
}
