//! Reading a request's JSON.

use std::error::Error;
use std::fmt;
use std::marker::PhantomData;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::error::{Failure, HttpResult};
use crate::scoring::{MAX_INPUTS, too_many_inputs};

/// A JSON object, whatever the request's `Content-Type`: `curl -d` sends a wrong one, and the guard does not
/// rely on it.
pub(crate) struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> HttpResult<Self> {
        let bytes = Bytes::from_request(request, state).await.map_err(Failure::internal)?;
        // PowerShell and Notepad write a byte-order mark.
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
        if !json.starts_with(b"{") {
            return Err(Failure::new(StatusCode::BAD_REQUEST, "the body must be a JSON object, in UTF-8"));
        }
        match Json::from_bytes(json) {
            Ok(Json(value)) => Ok(Self(value)),
            Err(error) if error.body_text().contains(OVER_THE_LIMIT) => Err(too_many_inputs()),
            Err(error) => {
                let cause = error.source().map_or_else(|| error.body_text(), ToString::to_string);
                Err(Failure::new(error.status(), format!("in the body: {cause}")))
            }
        }
    }
}

const OVER_THE_LIMIT: &str = "the list is over the limit";

/// A list that stops being read at the limit, since millions of tiny items take far more memory than their JSON.
#[derive(JsonSchema)]
#[schemars(transparent, description = "Up to 10,000 items.")]
pub(crate) struct List<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Items(PhantomData))
    }
}

struct Items<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
    type Value = List<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<List<T>, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose()).take(MAX_INPUTS + 1);
        let items: Vec<T> = items.collect::<Result<_, _>>()?;
        if items.len() > MAX_INPUTS { Err(de::Error::custom(OVER_THE_LIMIT)) } else { Ok(List(items)) }
    }
}

/// An object in which a misspelt field does not pass for a missing one. serde cannot check that where fields are
/// flattened, so the known ones are taken to be those that `T` writes back.
#[derive(JsonSchema)]
#[schemars(transparent, description = "")]
pub(crate) struct Strict<T>(pub T);

impl<'de, T: DeserializeOwned + Serialize> Deserialize<'de> for Strict<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Map::deserialize(deserializer)?;
        // JSON Schema allows an id to be written as `12.0`, and data frames do so.
        for value in fields.values_mut().filter(|value| value.is_f64()) {
            if let Some(whole) = value.as_f64().filter(|number| number.fract() == 0.0) {
                *value = (whole as i64).into();
            }
        }
        let read = T::deserialize(&fields).map_err(de::Error::custom)?;
        let known = serde_json::to_value(&read).map_err(de::Error::custom)?;
        // A field that says nothing is not always written back.
        let says_something = |value: &Value| !matches!(value, Value::Null | Value::Bool(false));
        match fields.iter().find(|(name, value)| known.get(name).is_none() && says_something(value)) {
            Some((name, _)) => Err(de::Error::custom(format_args!("unknown field `{name}`"))),
            None => Ok(Self(read)),
        }
    }
}
