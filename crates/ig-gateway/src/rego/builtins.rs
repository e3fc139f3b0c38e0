//! The builtins that a policy may call, and where they must differ from regorus's.

use std::sync::Arc;

use regorus::Value;
use regorus::unstable::{BUILTINS, BuiltinFcn, Expr, Ref, Span};

use super::{error::Failure, evaluation::Evaluation, patterns};

/// A list of our own, since another crate in the build may turn on more of regorus's features.
/// None of these reaches outside, and [`super::cost`] bounds those that need it.
const AVAILABLE: &str = "
    abs ceil floor round to_number numbers.range numbers.range_step units.parse units.parse_bytes
    bits.and bits.lsh bits.negate bits.or bits.rsh bits.xor
    count max min product sort sum intersection union graph.reachable walk
    array.concat array.reverse array.slice
    object.filter object.get object.keys object.remove object.subset object.union object.union_n
    json.filter json.is_valid json.marshal json.remove json.unmarshal
    concat contains endswith format_int indexof indexof_n lower replace split sprintf startswith
    substring trim trim_left trim_prefix trim_right trim_space trim_suffix upper
    strings.any_prefix_match strings.any_suffix_match strings.count strings.replace_n strings.reverse
    regex.find_all_string_submatch_n regex.find_n regex.is_valid regex.match regex.replace regex.split
    glob.match glob.quote_meta net.cidr_contains net.cidr_is_valid semver.compare semver.is_valid
    base64.decode base64.encode base64.is_valid base64url.decode base64url.encode
    base64url.encode_no_pad hex.decode hex.encode
    urlquery.decode urlquery.decode_object urlquery.encode urlquery.encode_object
    time.add_date time.clock time.date time.diff time.format time.now_ns time.parse_duration_ns
    time.parse_ns time.parse_rfc3339_ns time.weekday
    is_array is_boolean is_null is_number is_object is_set is_string type_name trace";

#[derive(Clone)]
pub(super) struct Builtin {
    pub(super) name: &'static str,
    pub(super) arity: u8,
    native: Arc<Native>,
}

/// A function of regorus's, with the syntax that it wants for its error messages.
struct Native {
    function: BuiltinFcn,
    span: Span,
    parameters: Vec<Ref<Expr>>,
}

impl Builtin {
    pub(super) fn named(name: &str, span: &Span) -> Option<Self> {
        let name = AVAILABLE.split_whitespace().find(|available| *available == name)?;
        let (_, arity) = *BUILTINS.get(name)?;
        let function = *BUILTINS.get(if name == "glob.match" { "regex.match" } else { name })?;
        let parameter = Ref::new(Expr::Null { span: span.clone(), value: Value::Null, eidx: 0 });
        let parameters = vec![parameter; function.1.into()];
        Some(Self {
            name,
            arity,
            native: Arc::new(Native { function, span: span.clone(), parameters }),
        })
    }

    /// The interpreter holds the time still for a whole evaluation only if it reads it itself.
    pub(super) fn needs_guard(&self) -> bool {
        self.name != "time.now_ns"
    }

    pub(super) fn call(
        &self,
        mut arguments: Vec<Value>,
        evaluation: &mut Evaluation,
    ) -> Result<Value, Failure> {
        let failed = Failure::Builtin(self.name);
        match (self.name, arguments.as_mut_slice()) {
            ("to_number", [Value::String(text)]) => {
                text.parse::<f64>().map_err(|_| failed)?;
                return evaluation.read_number(text);
            }
            ("json.unmarshal", [Value::String(text)]) => {
                return evaluation.read_json(text).map_err(|failure| match failure {
                    Failure::Input => failed,
                    inexact => inexact,
                });
            }
            ("json.is_valid", [Value::String(text)]) => {
                return Ok(serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok().into());
            }
            // regorus counts UTF-16 units.
            ("count", [Value::String(text)]) => return Ok(text.chars().count().into()),
            ("glob.match", [Value::String(glob), delimiters, text]) => {
                let regex = patterns::from_glob(glob, delimiters).ok_or(failed)?;
                arguments = vec![regex.into(), text.clone()];
            }
            ("regex.replace", [_, Value::String(regex), _]) => *regex = patterns::from_re2(regex),
            (name, [Value::String(regex), ..]) if name.starts_with("regex.") => {
                *regex = patterns::from_re2(regex);
            }
            // regorus panics on other letters here, and a panic's message quotes the text.
            ("time.parse_duration_ns", [Value::String(text)]) => {
                *text = Some(text.replace(['µ', 'μ'], "u"))
                    .filter(|text| text.is_ascii())
                    .ok_or(failed)?
                    .into();
            }
            _ => {}
        }

        let Native { function: (function, _), span, parameters } = &*self.native;
        if arguments.len() != parameters.len() {
            return Err(failed);
        }
        match function(span, parameters, &arguments, true) {
            // Several give no value for a bad argument, which `not` would turn into a yes.
            Ok(Value::Undefined) if !matches!(self.name, "max" | "min") => Err(failed),
            outcome => outcome.map_err(|_| failed),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regorus_has_every_listed_builtin() {
        for name in AVAILABLE.split_whitespace() {
            assert!(BUILTINS.contains_key(name), "{name}");
        }
    }
}
