//! The values that a setting may take. A message names the setting as the command line spells it.

use std::ops::RangeInclusive;

use crate::{Error, Result};

fn require(holds: bool, flag: &str, expected: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Settings(format!("{flag} must be {expected}"))) }
}

pub(crate) fn positive(flag: &str, value: impl Into<Option<f32>>) -> Result<()> {
    require(value.into().is_none_or(|value| value.is_finite() && value > 0.0), flag, "a number above 0")
}

pub(crate) fn not_negative(flag: &str, value: impl Into<Option<f32>>) -> Result<()> {
    require(value.into().is_none_or(|value| value.is_finite() && value >= 0.0), flag, "a number, 0 or more")
}

pub(crate) fn share(flag: &str, value: impl Into<Option<f32>>) -> Result<()> {
    require(value.into().is_none_or(|value| (0.0..1.0).contains(&value)), flag, "a number from 0 to below 1")
}

pub(crate) fn within(flag: &str, value: impl Into<Option<u16>>, range: RangeInclusive<u16>) -> Result<()> {
    let expected = format!("from {} to {}", range.start(), range.end());
    require(value.into().is_none_or(|value| range.contains(&value)), flag, &expected)
}

pub(crate) fn not_zero<T: Default + PartialEq>(flag: &str, value: Option<T>) -> Result<()> {
    require(value != Some(T::default()), flag, "1 or more")
}
