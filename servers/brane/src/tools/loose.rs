//! Arguments that models spell in more than one way.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

// A flag or a number, which may come as its text. (A doc comment here would become each field's description.)
#[derive(Clone, Copy, Debug, Default, JsonSchema)]
#[schemars(transparent)]
pub struct Loose<T>(pub T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Loose<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let spelled = value.as_str().and_then(|text| serde_json::from_str(text).ok());
        spelled.map_or_else(|| T::deserialize(value), Ok).map(Self).map_err(D::Error::custom)
    }
}

// A list, or its only item.
#[derive(Debug, JsonSchema)]
#[schemars(transparent)]
pub struct Several<T>(pub Vec<T>);

impl<T> Default for Several<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Several<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let list = match Value::deserialize(deserializer)? {
            list @ Value::Array(_) => list,
            only => Value::Array(vec![only]),
        };
        Vec::deserialize(list).map(Self).map_err(D::Error::custom)
    }
}

/// A number or a map, which `cursors` reads.
#[derive(Debug, Default, Deserialize)]
pub struct Bound(pub Value);

impl JsonSchema for Bound {
    fn schema_name() -> Cow<'static, str> {
        "Bound".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "integer" }, { "type": "object" }] })
    }
}

/// The schema of `re`, whose items are seqs or citations.
pub fn references(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "array", "items": { "anyOf": [{ "type": "integer" }, { "type": "string" }] } })
}
