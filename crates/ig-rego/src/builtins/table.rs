//! Every function that a policy may call.

use super::builtin::Builtin;
use super::builtin::Function::{General, One, Pick, Relation, Three, Two};
use super::context::Refusal;
use super::{collections, encodings, glob, json, net, numbers, objects, regexes};
use super::{semver, sprintf, strings, time, unicode, units};
use crate::value::Value;

/// `print` accepts any arguments, even undefined ones, and does nothing. The compiler drops it.
pub(crate) const PRINT: &str = "print";

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|builtin| builtin.name).chain([PRINT])
}

/// The function whose name has these parts.
pub(crate) fn function(path: &[Value]) -> Option<&'static Builtin> {
    let parts = || path.iter().map(Value::as_str);
    FUNCTIONS.iter().find(|builtin| builtin.name.split('.').map(Some).eq(parts()))
}

static FUNCTIONS: &[Builtin] = &[
    // Numbers
    Builtin::new("abs", One(numbers::abs)),
    Builtin::new("ceil", One(numbers::ceil)),
    Builtin::new("floor", One(numbers::floor)),
    Builtin::new("round", One(numbers::round)),
    Builtin::new("format_int", Two(numbers::format_int)),
    Builtin::new("to_number", General(1, numbers::to_number)),
    Builtin::new("sum", One(numbers::sum)),
    Builtin::new("product", One(numbers::product)),
    Builtin::new("numbers.range", Two(|from, to| numbers::range(from, to, &1_i64.into()))),
    Builtin::new("numbers.range_step", Three(numbers::range)),
    Builtin::new("bits.and", Two(|a, b| numbers::on_whole(a, b, |a, b| Some(a & b)))),
    Builtin::new("bits.or", Two(|a, b| numbers::on_whole(a, b, |a, b| Some(a | b)))),
    Builtin::new("bits.xor", Two(|a, b| numbers::on_whole(a, b, |a, b| Some(a ^ b)))),
    Builtin::new("bits.negate", One(|a| numbers::on_whole(a, a, |a, _| Some(!a)))),
    Builtin::new("bits.lsh", Two(numbers::shift_left)),
    Builtin::new("bits.rsh", Two(numbers::shift_right)),
    Builtin::new("units.parse", One(units::parse)),
    Builtin::new("units.parse_bytes", One(units::parse_bytes)),
    // Arrays and sets
    Builtin::new("count", One(collections::count)),
    Builtin::new("max", Pick(|items| items.values().max())),
    Builtin::new("min", Pick(collections::min)),
    Builtin::new("sort", One(collections::sort)),
    Builtin::new("union", One(collections::union)),
    Builtin::new("intersection", One(collections::intersection)),
    Builtin::new("array.concat", Two(collections::concat)),
    Builtin::new("array.reverse", One(collections::reverse)),
    Builtin::new("array.slice", Three(collections::slice)),
    Builtin::new("graph.reachable", Two(collections::reachable)),
    Builtin::new("walk", Relation(collections::walk)),
    // Objects
    Builtin::new("object.filter", Two(|object, keys| objects::select(object, keys, true))),
    Builtin::new("object.remove", Two(|object, keys| objects::select(object, keys, false))),
    Builtin::new("object.get", Three(objects::get)),
    Builtin::new("object.keys", One(objects::keys)),
    Builtin::new("object.subset", Two(objects::subset)),
    Builtin::new("object.union", Two(objects::union)),
    Builtin::new("object.union_n", One(objects::union_n)),
    Builtin::new("json.filter", Two(objects::filter_paths)),
    Builtin::new("json.remove", Two(objects::remove_paths)),
    // Strings
    Builtin::new("concat", Two(strings::concat)),
    Builtin::new(
        "contains",
        Two(|a, b| strings::on_two(a, b, |text, part| text.contains(part).into())),
    ),
    Builtin::new(
        "startswith",
        Two(|a, b| strings::on_two(a, b, |text, part| text.starts_with(part).into())),
    ),
    Builtin::new(
        "endswith",
        Two(|a, b| strings::on_two(a, b, |text, part| text.ends_with(part).into())),
    ),
    Builtin::new("indexof", Two(strings::index_of)),
    Builtin::new("indexof_n", Two(strings::indexes_of)),
    Builtin::new("lower", One(unicode::lower)),
    Builtin::new("upper", One(unicode::upper)),
    Builtin::new("replace", Three(strings::replace)),
    Builtin::new("split", Two(strings::split)),
    Builtin::new("sprintf", Two(sprintf::sprintf)),
    Builtin::new("substring", Three(strings::substring)),
    Builtin::new(
        "trim",
        Two(|text, cut| strings::trim_right(&strings::trim_left(text, cut)?, cut)),
    ),
    Builtin::new("trim_left", Two(strings::trim_left)),
    Builtin::new("trim_right", Two(strings::trim_right)),
    Builtin::new("trim_prefix", Two(strings::trim_prefix)),
    Builtin::new("trim_suffix", Two(strings::trim_suffix)),
    Builtin::new("trim_space", One(|text| Some(text.as_str()?.trim().into()))),
    Builtin::new("strings.any_prefix_match", Two(strings::any_prefix)),
    Builtin::new("strings.any_suffix_match", Two(strings::any_suffix)),
    Builtin::new("strings.count", Two(strings::count)),
    Builtin::new("strings.replace_n", Two(strings::replace_many)),
    Builtin::new("strings.reverse", One(strings::reverse)),
    // Patterns
    Builtin::new("regex.match", General(2, regexes::is_match)),
    Builtin::new("regex.is_valid", General(1, regexes::is_valid)),
    Builtin::new("regex.find_n", General(3, regexes::find)),
    Builtin::new("regex.find_all_string_submatch_n", General(3, regexes::find_groups)),
    Builtin::new("regex.replace", General(3, regexes::replace)),
    Builtin::new("regex.split", General(2, regexes::split)),
    Builtin::new("glob.match", General(3, regexes::glob_match)),
    Builtin::new("glob.quote_meta", One(glob::quote)),
    // Encodings
    Builtin::new("base64.encode", One(encodings::base64_encode)),
    Builtin::new("base64.decode", One(encodings::base64_decode)),
    Builtin::new("base64.is_valid", One(encodings::base64_is_valid)),
    Builtin::new("base64url.encode", One(encodings::base64url_encode)),
    Builtin::new("base64url.encode_no_pad", One(encodings::base64url_encode_unpadded)),
    Builtin::new("base64url.decode", One(encodings::base64url_decode)),
    Builtin::new("hex.encode", One(|text| Some(hex::encode(text.as_str()?).into()))),
    Builtin::new("hex.decode", One(encodings::hex_decode)),
    Builtin::new("urlquery.encode", One(|text| Some(encodings::escape(text.as_str()?).into()))),
    Builtin::new("urlquery.decode", One(|text| encodings::unescape(text.as_str()?))),
    Builtin::new("urlquery.encode_object", One(encodings::encode_query)),
    Builtin::new("urlquery.decode_object", One(encodings::decode_query)),
    Builtin::new("json.marshal", One(json::marshal)),
    Builtin::new("json.unmarshal", General(1, json::unmarshal)),
    Builtin::new("json.is_valid", One(json::is_valid)),
    // Time
    Builtin::new("time.now_ns", General(0, |_, context| context.now())),
    Builtin::new(
        "time.add_date",
        General(4, |arguments, _| time::add_date(arguments).ok_or(Refusal::Argument)),
    ),
    Builtin::new("time.clock", One(time::clock)),
    Builtin::new("time.date", One(time::date)),
    Builtin::new("time.weekday", One(time::weekday)),
    Builtin::new("time.diff", Two(time::diff)),
    Builtin::new("time.format", One(time::format)),
    Builtin::new("time.parse_ns", Two(time::parse)),
    Builtin::new("time.parse_rfc3339_ns", One(|text| time::parse(&"RFC3339".into(), text))),
    Builtin::new("time.parse_duration_ns", One(units::parse_duration)),
    // Others
    Builtin::new("net.cidr_contains", Two(net::cidr_contains)),
    Builtin::new("net.cidr_is_valid", One(net::cidr_is_valid)),
    Builtin::new("semver.compare", Two(semver::compare)),
    Builtin::new("semver.is_valid", One(semver::is_valid)),
    Builtin::new("is_array", One(|value| Some((type_name(value) == "array").into()))),
    Builtin::new("is_boolean", One(|value| Some((type_name(value) == "boolean").into()))),
    Builtin::new("is_null", One(|value| Some((type_name(value) == "null").into()))),
    Builtin::new("is_number", One(|value| Some((type_name(value) == "number").into()))),
    Builtin::new("is_object", One(|value| Some((type_name(value) == "object").into()))),
    Builtin::new("is_set", One(|value| Some((type_name(value) == "set").into()))),
    Builtin::new("is_string", One(|value| Some((type_name(value) == "string").into()))),
    Builtin::new("type_name", One(|value| Some(type_name(value).into()))),
    Builtin::new("trace", One(|note| note.as_str().map(|_| true.into()))),
];

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
        Value::Set(_) => "set",
    }
}
