//! Moves JSON values across the boundary. Strings cross as V8 holds them, which is a plain copy;
//! their conversion happens off the event loop.

use napi::bindgen_prelude::{FromNapiValue, Object, ToNapiValue, Unknown};
use napi::{Env, JsString, JsValue, Result, ValueType, sys};
use serde_json::Value;

use super::text::JsText;

/// No tool reads deeper, and a model could nest without end.
const DEEPEST: usize = 5;

/// A copy of a JavaScript value.
pub(super) enum Incoming {
    Text(Vec<u16>),
    List(Vec<Self>),
    Object(Vec<(String, Self)>),
    Plain(Value),
}

impl Incoming {
    /// A string of more than `longest` code units is not copied: as many spaces stand for it.
    pub fn read(value: Unknown<'_>, longest: usize) -> Result<Self> {
        Self::read_nested(value, longest, 0)
    }

    fn read_nested(value: Unknown<'_>, longest: usize, depth: usize) -> Result<Self> {
        Ok(match value.get_type()? {
            ValueType::String => {
                let text = JsString::from_unknown(value)?;
                match text.utf16_len()? {
                    length if length > longest => Self::Plain(" ".repeat(longest).into()),
                    length => Self::Text(text.into_utf16()?.as_slice()[..length].into()),
                }
            }
            ValueType::Object if depth < DEEPEST => {
                let object = Object::from_unknown(value)?;
                let mut fields = Vec::new();
                for key in Object::keys(&object)? {
                    let field: Option<Unknown<'_>> = object.get(&key)?;
                    if let Some(field) = field {
                        fields.push((key, Self::read_nested(field, longest, depth + 1)?));
                    }
                }
                if object.is_array()? {
                    Self::List(fields.into_iter().map(|(_, item)| item).collect())
                } else {
                    Self::Object(fields)
                }
            }
            // JSON has no NaN or Infinity; by name they are refused like any other word.
            ValueType::Number => Self::Plain(
                Value::from_unknown(value)
                    .or_else(|_| f64::from_unknown(value).map(|odd| odd.to_string().into()))?,
            ),
            ValueType::Boolean => Self::Plain(bool::from_unknown(value)?.into()),
            _ => Self::Plain(Value::Null),
        })
    }

    pub fn into_json(self) -> Value {
        match self {
            Self::Text(units) => {
                let mut text = "\0".repeat(units.len() * 3);
                let length = encoding_rs::mem::convert_utf16_to_str(&units, &mut text);
                text.truncate(length);
                text.into()
            }
            Self::List(items) => items.into_iter().map(Self::into_json).collect(),
            Self::Object(fields) => {
                fields.into_iter().map(|(key, value)| (key, value.into_json())).collect()
            }
            Self::Plain(value) => value,
        }
    }
}

/// A tool's result, with its strings ready for V8.
pub struct Outgoing(Vec<(String, Field)>);

enum Field {
    Text(JsText),
    Other(Value),
}

impl From<Value> for Outgoing {
    fn from(result: Value) -> Self {
        let Value::Object(fields) = result else { return Self(Vec::new()) };
        let prepare = |(key, value)| match value {
            Value::String(text) => (key, Field::Text(text.into())),
            other => (key, Field::Other(other)),
        };
        Self(fields.into_iter().map(prepare).collect())
    }
}

impl ToNapiValue for Outgoing {
    unsafe fn to_napi_value(env: sys::napi_env, result: Self) -> Result<sys::napi_value> {
        let mut object = Object::new(&Env::from_raw(env))?;
        for (key, field) in result.0 {
            match field {
                Field::Text(text) => object.set(key, text)?,
                Field::Other(value) => object.set(key, value)?,
            }
        }
        Ok(object.raw())
    }
}
