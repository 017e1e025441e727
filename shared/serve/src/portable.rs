//! Schemas that every host passes on whole: flat, typed at the top, and free of what some drop or choke on.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

pub fn schema<Args: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    finish(settings.into_generator().into_root_schema_for::<Args>())
}

fn finish(schema: Schema) -> Value {
    let mut schema = schema.to_value();
    flatten(&mut schema);
    let mut top = json!({ "type": "object", "properties": {} });
    for key in ["properties", "required"] {
        if let Some(value) = schema.get_mut(key) {
            top[key] = value.take();
        }
    }
    top
}

fn flatten(schema: &mut Value) {
    let Value::Object(fields) = schema else {
        // Gemini drops every tool of a server over one `true`.
        *schema = json!({});
        return;
    };
    for key in ["allOf", "anyOf", "oneOf"] {
        if let Some(Value::Array(choices)) = fields.shift_remove(key) {
            merge(fields, choices);
        }
    }
    if let Some(word) = fields.shift_remove("const") {
        fields.insert("enum".into(), json!([word]));
    }
    for key in ["type", "enum"] {
        if let Some(Value::Array(options)) = fields.get_mut(key) {
            options.retain(|option| if key == "type" { option != "null" } else { !option.is_null() });
        }
    }
    if let Some([only]) = fields.get("type").and_then(Value::as_array).map(Vec::as_slice) {
        fields["type"] = only.clone();
    }
    // Codex drops bounds and defaults, so they belong in descriptions.
    fields.retain(|key, value| {
        !["$schema", "title", "format", "default", "minimum", "maximum"].contains(&key.as_str()) && !value.is_boolean()
            || key == "items"
    });
    if let Some(Value::String(description)) = fields.get_mut("description") {
        *description = backchannel_text::collapse(description);
    }
    for (key, value) in fields.iter_mut() {
        match (key.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(flatten),
            ("items", item) => flatten_item(item),
            ("additionalProperties", inner) => flatten(inner),
            _ => {}
        }
    }
}

/// A null in an array is a value, not an absence, and Gemini checks arguments against the schema.
fn flatten_item(item: &mut Value) {
    let nullable = item["type"].as_array().is_some_and(|kinds| kinds.contains(&json!("null")));
    flatten(item);
    if nullable && item["type"].is_string() {
        item["type"] = json!([item["type"], "null"]);
    }
}

/// Folds alternatives into `fields`: an optional value is the value, and documented words are one `enum`.
fn merge(fields: &mut Map<String, Value>, mut choices: Vec<Value>) {
    choices.retain(|choice| choice["type"] != "null");
    choices.iter_mut().for_each(flatten);
    let words: Option<Vec<_>> = choices.iter().map(|choice| choice["enum"].as_array().cloned()).collect();
    match (&mut choices[..], words) {
        ([Value::Object(only)], _) => {
            for (key, value) in std::mem::take(only) {
                fields.entry(key).or_insert(value);
            }
        }
        (_, Some(words)) => fields.extend([("type".into(), json!("string")), ("enum".into(), json!(words.concat()))]),
        _ => drop(fields.insert("anyOf".into(), json!(choices))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(dead_code)]
    fn a_schema_is_flat_and_has_nothing_that_a_host_rejects() {
        #[derive(JsonSchema)]
        enum Side {
            /// Documented words become `oneOf` in schemars.
            Left,
            Right,
        }
        #[derive(JsonSchema)]
        struct Inner {
            title: u32,
        }
        /// Not for the model.
        #[derive(JsonSchema)]
        struct Args {
            /// Which
            /// way.
            side: Option<Side>,
            rows: Vec<Option<Inner>>,
            data: Value,
        }
        let row = json!({ "type": ["object", "null"], "properties": { "title": { "type": "integer" } }, "required": ["title"] });
        let expected = json!({
            "type": "object",
            "properties": {
                "side": { "description": "Which way.", "type": "string", "enum": ["Right", "Left"] },
                "rows": { "type": "array", "items": row },
                "data": {},
            },
            "required": ["rows", "data"],
        });
        assert_eq!(schema::<Args>(), expected);
    }
}
