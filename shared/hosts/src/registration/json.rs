//! Editing a JSON file as a value, while its comments, order and layout stay as they are.

use backchannel_schema::Result;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value, json};

use super::Change;

/// An edit fails with the reason why the file is not of the expected shape.
pub type Outcome = std::result::Result<(), String>;

pub fn read(file: &Change) -> Result<Value> {
    Ok(parse(file)?.1)
}

pub fn edit(file: &mut Change, change: impl FnOnce(&mut Value) -> Outcome) -> Result<()> {
    let (tree, before) = parse(file)?;
    let mut after = before.clone();
    change(&mut after).map_err(|why| file.unparsable(why))?;
    if let Some(fields) = after.as_object().filter(|_| after != before) {
        update_object(&tree.object_value_or_set(), fields);
        file.set_text(tree.to_string());
    }
    Ok(())
}

/// Edits `parent[key]`, which starts as `empty` if it is missing, and is removed if the edit is what empties it.
pub fn within(parent: &mut Value, key: &str, empty: Value, change: impl FnOnce(&mut Value) -> Outcome) -> Outcome {
    let before = parent.get(key).filter(|value| !value.is_null()).unwrap_or(&empty).clone();
    if std::mem::discriminant(&before) != std::mem::discriminant(&empty) {
        return Err(format!("`{key}` should be {}", if empty.is_array() { "a list" } else { "an object" }));
    }
    let mut after = before.clone();
    change(&mut after)?;
    match after {
        _ if after == before => {}
        _ if after == empty => remove(parent, key),
        _ => parent[key] = after,
    }
    Ok(())
}

pub fn remove(object: &mut Value, key: &str) {
    object.as_object_mut().and_then(|fields| fields.shift_remove(key));
}

fn parse(file: &Change) -> Result<(CstRootNode, Value)> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let tree = CstRootNode::parse(&file.text(), &options).map_err(|why| file.unparsable(format!("not JSON: {why}")))?;
    match tree.value().map_or(Some(json!({})), |node| node.to_serde_value()) {
        Some(value) if value.is_object() => Ok((tree, value)),
        _ => Err(file.unparsable("it should hold one JSON object")),
    }
}

/// Brings `node` into line with `value`, if they are containers of one kind or already equal.
fn update(node: &CstNode, value: &Value) -> bool {
    match (node.as_object(), node.as_array(), value) {
        _ if node.to_serde_value().as_ref() == Some(value) => {}
        (Some(object), _, Value::Object(fields)) => update_object(&object, fields),
        (_, Some(array), Value::Array(items)) => update_array(&array, items),
        _ => return false,
    }
    true
}

fn update_object(object: &CstObject, fields: &Map<String, Value>) {
    let mut met = std::collections::HashSet::new();
    // Of two properties with one name, the last is the one that counts.
    for property in object.properties().into_iter().rev() {
        let name = property.decoded_name().unwrap_or_default();
        match fields.get(&name) {
            None => property.remove(),
            Some(value) if met.insert(name) && !property.value().is_some_and(|node| update(&node, value)) => {
                property.set_value(input(value))
            }
            Some(_) => {}
        }
    }
    for (name, value) in fields.iter().filter(|(name, _)| !met.contains(*name)) {
        // Filled in afterwards, so that a long list gets a line for each item.
        let empty = match value {
            Value::Array(_) => json!([]),
            Value::Object(_) => json!({}),
            other => other.clone(),
        };
        if let Some(node) = object.append(name, input(&empty)).value() {
            update(&node, value);
        }
    }
}

/// Our edits keep the order of a list: they change items in place, drop some, and add at the end.
fn update_array(array: &CstArray, mut items: &[Value]) {
    let nodes = array.elements();
    let old: Vec<_> = nodes.iter().map(|node| node.to_serde_value().unwrap_or_default()).collect();
    for (index, node) in nodes.into_iter().enumerate() {
        match items.split_first() {
            Some((item, rest)) if *item == old[index] || (!old[index..].contains(item) && update(&node, item)) => {
                items = rest
            }
            _ => node.remove(),
        }
    }
    if old.is_empty() && items.len() > 1 {
        array.ensure_multiline();
    }
    for item in items {
        array.append(input(item));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
