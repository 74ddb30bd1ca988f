//! Flags whose value is one of a library's named choices.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use learn::{Device, Kind, Stages};
use serde::de::DeserializeOwned;

/// Takes each choice's name, as it is serialised, and its help. One with no help is accepted, but not shown.
pub fn one_of<T>(choices: &[(&'static str, &'static str)]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    let shown = choices.iter().map(|&(name, help)| PossibleValue::new(name).help(help).hide(help.is_empty()));
    PossibleValuesParser::new(shown).try_map(|name| serde_json::from_value(name.to_lowercase().into()))
}

pub fn device() -> impl TypedValueParser<Value = Device> {
    one_of(&[
        ("cpu", "This machine's cores"),
        ("cuda", "An NVIDIA GPU, Ampere or later, in a build with the feature `cuda`"),
        ("reference", ""),
    ])
}

pub fn kind() -> impl TypedValueParser<Value = Kind> {
    one_of(&[("url", "URLs"), ("text", "Prose of any length")])
}

pub fn stages() -> impl TypedValueParser<Value = Stages> {
    one_of(&[
        ("all", "As users get it: the n-grams settle clear cases, and join the encoder on the rest"),
        ("joined", "The n-grams and the encoder on every input"),
        ("encoder", "The encoder alone, which is what `transformers` computes"),
    ])
}

pub fn scoring() -> impl TypedValueParser<Value = jobs::models::Scoring> {
    one_of(&[("int8", "Products in int8; on a GPU, in bf16"), ("f32", "Products in f32")])
}
