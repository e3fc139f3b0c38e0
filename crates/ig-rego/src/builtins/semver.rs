//! Semantic versions. OPA allows a leading `v`, and holds each number in an `i64`.

use semver::Version;

use crate::value::Value;

pub(super) fn compare(a: &Value, b: &Value) -> Option<Value> {
    let a = parse(a).filter(is_comparable)?;
    let b = parse(b).filter(is_comparable)?;
    Some((a.cmp_precedence(&b) as i64).into())
}

pub(super) fn is_valid(version: &Value) -> Option<Value> {
    Some(parse(version).is_some().into())
}

fn parse(version: &Value) -> Option<Version> {
    let text = version.as_str()?;
    let version = Version::parse(text.strip_prefix('v').unwrap_or(text)).ok()?;
    let largest = version.major.max(version.minor).max(version.patch);
    i64::try_from(largest).is_ok().then_some(version)
}

/// OPA accepts a pre-release number beyond `i64` as valid, but does not compare it numerically.
fn is_comparable(version: &Version) -> bool {
    let is_number =
        |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    version.pre.split('.').filter(is_number).all(|number| number.parse::<i64>().is_ok())
}
