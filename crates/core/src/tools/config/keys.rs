//! Reading a key also records it, so the schema that dsh shows can't differ from what is read.

use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::tools::fields::{self, Checked, Fields};

pub struct Keys {
    fields: Fields,
    /// Each key's Schemastery node, with the nodes inside it still nested.
    nodes: Map<String, Value>,
}

/// A key that is about to be read.
pub struct Key<'a> {
    keys: &'a mut Keys,
    name: &'static str,
    description: &'static str,
}

/// The type of a key that has no default.
#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Secret,
    List,
    Map,
    /// Two code pages. Unlike any other key, it gives null a meaning.
    Pages,
}

type Reader<T> = fn(&str, Option<Value>) -> Checked<T>;

impl Keys {
    pub fn new(config: Value) -> Checked<Self> {
        Ok(Self { fields: Fields::new("config", config)?, nodes: Map::new() })
    }

    pub fn key(&mut self, name: &'static str, description: &'static str) -> Key<'_> {
        Key { keys: self, name, description }
    }

    pub fn finish(self) -> Checked<()> {
        self.fields.finish()
    }

    pub fn into_schema(self) -> Value {
        let mut refs = Map::new();
        let uid = flatten(json!({ "type": "object", "dict": self.nodes }), &mut refs);
        json!({ "uid": uid, "refs": refs })
    }
}

impl<'a> Key<'a> {
    pub fn flag(self, default: bool) -> Checked<bool> {
        let (fields, name) =
            self.record(json!({ "type": "boolean", "meta": { "default": default } }));
        Ok(fields.optional_flag(name)?.unwrap_or(default))
    }

    pub fn timeout(self, default_millis: u64) -> Checked<Duration> {
        let (fields, name) = self.record(number(default_millis, 1));
        Ok(fields.timeout(name)?.unwrap_or(Duration::from_millis(default_millis)))
    }

    /// Unlike a timeout, it may be zero.
    pub fn pause(self, default_millis: u64) -> Checked<Duration> {
        let (fields, name) = self.record(number(default_millis, 0));
        let pause = fields.number(name, "a number of milliseconds", fields::duration)?;
        Ok(pause.unwrap_or(Duration::from_millis(default_millis)))
    }

    pub fn count(self, default: u32, most: u32) -> Checked<u32> {
        let meta = json!({ "default": default, "min": 0, "max": most, "step": 1 });
        let (fields, name) = self.record(json!({ "type": "number", "meta": meta }));
        let whole = |count: f64| count.to_string().parse().ok().filter(|count| *count <= most);
        let count = fields.number(name, format_args!("a whole number from 0 to {most}"), whole)?;
        Ok(count.unwrap_or(default))
    }

    pub fn choice<T: Copy>(
        self,
        options: &[T],
        name_of: fn(T) -> &'static str,
        default: T,
    ) -> Checked<T> {
        let list: Value = options.iter().map(|&option| constant(name_of(option).into())).collect();
        let node =
            json!({ "type": "union", "list": list, "meta": { "default": name_of(default) } });
        let (fields, name) = self.record(node);
        Ok(fields.choice(name, options, name_of)?.unwrap_or(default))
    }

    /// The name of one of dsh's credentials.
    pub fn credential(self, default: &str, read: Reader<Option<String>>) -> Checked<String> {
        let meta = json!({ "default": default, "role": "credential-ref" });
        let (fields, name) = self.record(json!({ "type": "string", "meta": meta }));
        Ok(read(name, fields.value(name)?)?.unwrap_or(default.into()))
    }

    pub fn custom<T>(self, shape: Shape, read: Reader<T>) -> Checked<T> {
        let (text, page) = (json!({ "type": "string" }), json!({ "type": "number" }));
        let (fields, name) = self.record(match shape {
            Shape::Text => text,
            Shape::Secret => json!({ "type": "string", "meta": { "role": "secret" } }),
            Shape::List => json!({ "type": "array", "inner": text }),
            Shape::Map => json!({ "type": "dict", "inner": text, "sKey": text }),
            Shape::Pages => json!({ "type": "object", "dict": { "ansi": page, "oem": page } }),
        });
        let value = match shape {
            Shape::Pages => fields.nullable(name)?,
            _ => fields.value(name)?,
        };
        read(name, value)
    }

    fn record(self, mut node: Value) -> (&'a mut Fields, &'static str) {
        node["meta"]["description"] = self.description.into();
        self.keys.nodes.insert(self.name.into(), node);
        (&mut self.keys.fields, self.name)
    }
}

fn number(default: u64, least: u64) -> Value {
    json!({ "type": "number", "meta": { "default": default, "min": least } })
}

fn constant(value: Value) -> Value {
    Value::from_iter([("type", "const".into()), ("value", value)])
}

/// Moves a node and those inside it to `refs`, where they name one another by number.
fn flatten(mut node: Value, refs: &mut Map<String, Value>) -> Value {
    for (member, value) in node.as_object_mut().into_iter().flatten() {
        let children = match (member.as_str(), value) {
            ("dict", Value::Object(dict)) => dict.values_mut().collect(),
            ("list", Value::Array(list)) => list.iter_mut().collect(),
            ("inner" | "sKey", child) => vec![child],
            _ => Vec::new(),
        };
        for child in children {
            *child = flatten(child.take(), refs);
        }
    }
    let uid = refs.len();
    refs.insert(uid.to_string(), node);
    uid.into()
}
