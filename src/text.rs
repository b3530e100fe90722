//! The library functions `decode` and `repair`.

use std::ffi::c_void;

use napi::bindgen_prelude::{
    FromNapiValue, JsObjectValue, Object, ToNapiValue, TypeName, Uint8ArraySlice, Unknown,
    Utf16String,
};
use napi::{Env, Error, JsValue, Property, PropertyAttributes, Result, Status, ValueType, sys};
use napi_derive::napi;

use winshell_core::local::host_code_pages;
use winshell_text::{CodePages, DecodeOptions, Encoding, RepairOptions};

/// V8 takes over a string of this many units, instead of copying it.
const ADOPTED: usize = 1 << 17;

/// The most UTF-16 units that a string of V8 can have.
const LONGEST: usize = (1 << 29) - 24;

/// Text in the form in which V8 keeps it, so that handing it to JavaScript is a plain copy.
/// Make it off the event loop, with `JsText::from(string)`.
pub(super) enum JsText {
    Ascii(String),
    Utf16(Vec<u16>),
}

impl From<String> for JsText {
    fn from(text: String) -> Self {
        if text.is_ascii() {
            return Self::Ascii(text);
        }
        let mut units = Vec::new();
        winshell_text::widen(&text, &mut units);
        Self::Utf16(units)
    }
}

impl TypeName for JsText {
    fn type_name() -> &'static str {
        "string"
    }

    fn value_type() -> ValueType {
        ValueType::String
    }
}

impl ToNapiValue for JsText {
    unsafe fn to_napi_value(raw: sys::napi_env, text: Self) -> Result<sys::napi_value> {
        let env = Env::from_raw(raw);
        let string = match text {
            Self::Ascii(text) if text.len() > LONGEST => return Err(too_long()),
            Self::Utf16(units) if units.len() > LONGEST => return Err(too_long()),
            Self::Ascii(text) => env.create_string_latin1(text)?,
            Self::Utf16(units) if units.len() >= ADOPTED => return adopted(env, units),
            Self::Utf16(units) => env.create_string_utf16(units)?,
        };
        Ok(string.raw())
    }
}

fn too_long() -> Error {
    let limit = format_args!(
        "the text is longer than the {LONGEST} characters that a JavaScript string can hold. Decode it in parts, or with `dsh-winshell cat`"
    );
    invalid("bytes", limit)
}

/// A string that V8 reads in place. napi's own does not tell V8 its size, so that garbage of
/// gigabytes would not start a collection.
fn adopted(env: Env, units: Vec<u16>) -> Result<sys::napi_value> {
    unsafe extern "C" fn release(env: sys::node_api_basic_env, _: *mut c_void, owner: *mut c_void) {
        // SAFETY: `owner` is the box made below, and V8 releases a string once.
        let units = unsafe { Box::from_raw(owner.cast::<Vec<u16>>()) };
        // The environment is gone if the string outlives it.
        if !env.is_null() {
            let _ = Env::from_raw(env.cast()).adjust_external_memory(-size_in_bytes(&units));
        }
    }
    fn size_in_bytes(units: &[u16]) -> i64 {
        size_of_val(units).try_into().unwrap_or(0)
    }

    env.adjust_external_memory(size_in_bytes(&units))?;
    let (start, length) = (units.as_ptr(), units.len().cast_signed());
    let owner = Box::into_raw(Box::new(units)).cast();
    let (mut string, mut was_copied) = (std::ptr::null_mut(), false);
    // SAFETY: the units neither move nor change until `release`.
    let status = unsafe {
        sys::node_api_create_external_string_utf16(
            env.raw(),
            start,
            length,
            Some(release),
            owner,
            &raw mut string,
            &raw mut was_copied,
        )
    };
    if status != sys::Status::napi_ok {
        // SAFETY: V8 did not take the units.
        unsafe { release(env.raw().cast(), std::ptr::null_mut(), owner) };
        return Err(Error::from_status(status.into()));
    }
    Ok(string)
}

#[napi(object, object_from_js = false)]
struct Decoded {
    pub text: JsText,
    pub encodings: Vec<&'static str>,
    pub lossy: bool,
    pub binary: bool,
}

impl Decoded {
    fn object<T>(
        env: &Env,
        decoded: winshell_text::Decoded<T>,
        text: impl FnOnce(T) -> JsText,
    ) -> Result<Object<'_>> {
        let encodings = decoded.encodings.iter().map(|encoding| encoding.name()).collect();
        let fields = Self {
            text: text(decoded.text),
            encodings,
            lossy: decoded.lossy,
            binary: decoded.binary,
        };
        let mut object = Object::from_unknown(fields.into_unknown(env)?)?;
        if decoded.bom {
            // Not enumerable, so that the same text gives an equal result with a mark and without.
            let bom = Property::new().with_utf8_name("bom")?.with_napi_value(env, true)?;
            object
                .define_properties(&[bom.with_property_attributes(PropertyAttributes::Default)])?;
        }
        Ok(object)
    }
}

#[napi(catch_unwind)]
fn decode<'env>(env: &'env Env, bytes: Unknown<'_>, options: Unknown<'_>) -> Result<Object<'env>> {
    // Options come first: a getter among them could detach the buffer.
    let options = Options::new(options)?;
    let options =
        DecodeOptions { encoding: options.label("encoding")?, code_pages: options.code_pages()? };
    let bytes = Uint8ArraySlice::from_unknown(bytes)
        .map_err(|_| invalid("bytes", "expected a Buffer or a Uint8Array"))?;
    let is_ascii = bytes.is_ascii();
    // No character takes more than four bytes.
    if bytes.len() / 4 > LONGEST || bytes.len() > LONGEST && is_ascii && !bytes.contains(&0) {
        return Err(too_long());
    }
    if is_ascii {
        Decoded::object(env, winshell_text::decode(&bytes, options), JsText::from)
    } else {
        Decoded::object(env, winshell_text::decode_to_utf16(&bytes, options), JsText::Utf16)
    }
}

/// Gives the repaired text, if it differs, and the other fields as JSON, from which V8 builds an
/// object faster than N-API can.
#[napi(catch_unwind)]
fn repair(text: Unknown<'_>, options: Unknown<'_>) -> Result<(Option<JsText>, JsText)> {
    let units =
        Utf16String::from_unknown(text).map_err(|_| invalid("text", "expected a string"))?;
    let options = Options::new(options)?;
    let options = RepairOptions {
        from: options.label("from")?,
        to: options.label("to")?,
        code_pages: options.code_pages()?,
    };
    let mut input = vec![0; units.len() * 3];
    let length = encoding_rs::mem::convert_utf16_to_utf8(&units, &mut input);
    let input =
        simdutf8::basic::from_utf8(&input[..length]).map_err(|error| invalid("text", error))?;

    let mut repair = winshell_text::repair(input, options);
    let repaired = std::mem::take(&mut repair.text);
    Ok((repair.changed.then(|| repaired.into()), serde_json::to_string(&repair)?.into()))
}

/// The optional last argument of both functions.
struct Options<'env>(Option<Object<'env>>);

impl<'env> Options<'env> {
    fn new(value: Unknown<'env>) -> Result<Self> {
        match value.get_type()? {
            ValueType::Undefined | ValueType::Null => Ok(Self(None)),
            ValueType::Object => Ok(Self(Some(Object::from_unknown(value)?))),
            _ => Err(invalid("options", "expected an object")),
        }
    }

    /// The value of a key, unless it is undefined.
    fn get(&self, key: &str) -> Result<Option<Unknown<'env>>> {
        self.0.as_ref().map_or(Ok(None), |object| object.get(key))
    }

    fn label(&self, key: &str) -> Result<Option<Encoding>> {
        let Some(value) = self.get(key)? else { return Ok(None) };
        let label = match value.get_type()? {
            ValueType::Null => return Ok(None),
            ValueType::String => String::from_unknown(value)?,
            ValueType::Number => f64::from_unknown(value)?.to_string(),
            _ => {
                return Err(invalid(
                    key,
                    "expected auto, the name of an encoding, or a code page number",
                ));
            }
        };
        Encoding::parse_choice(&label).map_err(|error| invalid(key, error))
    }

    fn code_pages(&self) -> Result<Option<CodePages>> {
        let Some(value) = self.get("codePages")? else { return Ok(host_code_pages()) };
        let page = |key| {
            let number: f64 = Object::from_unknown(value).ok()?.get(key).ok()??;
            #[expect(
                clippy::cast_possible_truncation,
                clippy::cast_sign_loss,
                reason = "checked below"
            )]
            let page = number as u16;
            (page > 0 && (f64::from(page) - number).abs() < f64::EPSILON).then_some(page)
        };
        let pages = match value.get_type()? {
            ValueType::Null => return Ok(None),
            ValueType::Object => page("ansi").zip(page("oem")),
            _ => None,
        };
        let expected = "expected null, or { ansi, oem } with two code page numbers such as 936";
        pages
            .map(|(ansi, oem)| Some(CodePages { ansi, oem }))
            .ok_or_else(|| invalid("codePages", expected))
    }
}

fn invalid(field: &str, problem: impl std::fmt::Display) -> Error {
    Error::new(Status::InvalidArg, format!("invalid {field}: {problem}"))
}
