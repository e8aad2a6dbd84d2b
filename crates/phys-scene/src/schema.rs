//! The JSON Schema of a scene file.

use serde_json::{Map, Value, json};

use crate::{
    FORMAT,
    keys::{self, Key, Kind},
    scene::LONGEST_NAME,
};

/// A JSON Schema (draft 7) of a scene file, with which an editor can complete and check its keys.
pub fn schema() -> String {
    let mut root = table(&[keys::FORMAT_KEY, keys::SINGLE_TABLES]);
    root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    root["title"] = "A phys scene".into();
    root["properties"]["format"]["const"] = FORMAT.into();
    for key in keys::NAMED_TABLES {
        root["properties"][key.name] = json!({
            "description": key.meaning,
            "type": "object",
            "propertyNames": { "pattern": "^[A-Za-z0-9_-]+$", "maxLength": LONGEST_NAME },
            "additionalProperties": of_kind(&key.kind),
        });
    }
    format!("{root:#}")
}

fn table(lists: &[&[Key]]) -> Value {
    let keys = || lists.iter().copied().flatten();
    let property = |key: &Key| {
        let mut property = of_kind(&key.kind);
        property["description"] = key.meaning.into();
        (key.name.to_owned(), property)
    };
    json!({
        "type": "object",
        "properties": keys().map(property).collect::<Map<_, _>>(),
        "required": keys().filter(|key| key.is_required).map(|key| key.name).collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

fn of_kind(kind: &Kind) -> Value {
    match kind {
        Kind::Number => json!({ "type": "number" }),
        // JSON has no infinity, so Taplo takes `inf` for null.
        Kind::OrInfinite(kind) => json!({ "anyOf": [of_kind(kind), { "type": "null" }] }),
        Kind::Integer => json!({ "type": "integer" }),
        Kind::Count => json!({ "type": "integer", "minimum": 0 }),
        Kind::Flag => json!({ "type": "boolean" }),
        Kind::Text => json!({ "type": "string" }),
        Kind::Seconds => {
            json!({ "type": ["number", "string"], "pattern": "^[-+0-9.eE ]+(/[-+0-9.eE ]+)?$" })
        }
        Kind::PerAxis => {
            json!({ "anyOf": [of_kind(&Kind::Number), of_kind(&Kind::Tuple(3, &Kind::Number))] })
        }
        Kind::Choice(names) => json!({ "enum": names() }),
        Kind::Tuple(count, item) => {
            json!({ "type": "array", "items": of_kind(item), "minItems": count, "maxItems": count })
        }
        Kind::List(item) => json!({ "type": "array", "items": of_kind(item) }),
        Kind::Either(a, b) => json!({ "anyOf": [of_kind(a), of_kind(b)] }),
        Kind::Table(lists) => table(lists),
    }
}
