//! Finds IPv4 and IPv6 addresses, and rejects versions, section numbers and paths in code.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ig_privacy_traits::{Detection, EntityType};

use super::confidence;
use super::cue::Cue;
use crate::text::{Text, is_digit, is_hex, is_identifier, is_letter, is_one_of};

const LONGEST_V6: usize = 45;

/// Loopback, unspecified and broadcast addresses and netmasks are the same on every machine.
pub(super) fn could_be_personal(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_netmask = matches!(address.octets(), [255, 0 | 128 | 192 | 224 | 240.., ..]);
            !address.is_loopback() && !is_netmask && address.to_bits() >> 16 != 0
        }
        IpAddr::V6(address) => !address.is_loopback() && !address.is_unspecified(),
    }
}

pub(super) fn v4_at(text: &str, start: usize) -> Option<Detection> {
    let (address, end) = read_v4(text, start, b'.')?;
    let is_in_longer_number = text.behind(start, 1) == b'.' && is_digit(text.behind(start, 2))
        || is_identifier(text.byte(end))
        || text.byte(end) == b'.' && is_digit(text.byte(end + 1));
    if is_in_longer_number || !could_be_personal(address.into()) {
        return None;
    }
    let found = |confidence| Some(Detection::new(EntityType::IP_ADDRESS, start..end, confidence));
    // Versions and section numbers have small parts, which few addresses do.
    let could_be_version = match address.octets() {
        [10, ..] => false,
        [major, minor, patch, build] => {
            major < 30 && minor < 30 && (patch < 30 || build < 10) || minor == 0 && build == 0
        }
    };
    let has_port = text.byte(end) == b':' && is_digit(text.byte(end + 1));
    if has_port || text.before(start, 2) == "//" {
        return found(confidence::CERTAIN);
    }
    // Browsers count their versions in the hundreds: `Edg/126.0.25.61`.
    let could_be_browser =
        matches!(address.octets(), [11..=255, 0, ..]) && text.behind(start, 1) == b'/';
    if (could_be_version || could_be_browser) && is_pinned_version(text, start) {
        return None;
    }
    let word = last_word(text, start);
    if is_one_of(word, "version ver v section oid") {
        return None;
    }
    if !could_be_version {
        return found(confidence::SHAPED);
    }
    let is_cued = word == "from" || Cue::before(text, start).suggests(EntityType::IP_ADDRESS);
    found(confidence::CUED).filter(|_| is_cued)
}

/// The address that a host is named after: `host198.51.100.73.isp.example`, or with hyphens.
#[inline]
pub(super) fn v4_in_host_name(text: &str, start: usize) -> Option<Detection> {
    let first_end = text.run_end(start, 3, is_digit);
    let joint = text.byte(first_end);
    if !matches!(joint, b'.' | b'-') || text.byte(text.run_end(first_end + 1, 3, is_digit)) != joint
    {
        return None;
    }
    v4_before_domain(text, start, joint)
}

#[inline(never)]
fn v4_before_domain(text: &str, start: usize, joint: u8) -> Option<Detection> {
    let (address, end) = read_v4(text, start, joint)?;
    let domain_end = text.run_end(end, 128, |byte| is_identifier(byte) || b".-".contains(&byte));
    let domain = text.piece(end..domain_end).trim_end_matches('.');
    let (labels, top_level) = domain.rsplit_once('.')?;
    let is_host = labels.starts_with(['.', '-'])
        && is_letter(labels.byte(1))
        && top_level.bytes().all(is_letter)
        && !is_one_of(top_level, "gz xz zip jar log txt json rpm deb whl");
    (is_host && could_be_personal(address.into()))
        .then(|| Detection::new(EntityType::IP_ADDRESS, start..end, confidence::SHAPED))
}

/// Unlike the standard parser, this takes parts that are padded with zeros to three digits.
fn read_v4(text: &str, start: usize, joint: u8) -> Option<(Ipv4Addr, usize)> {
    let mut octets = [0; 4];
    let mut end = start;
    for octet in &mut octets {
        if end > start && text.byte(end) != joint {
            return None;
        }
        let first = if end == start { start } else { end + 1 };
        end = text.run_end(first, 3, is_digit);
        let is_like_date = end - first == 2 && text.byte(first) == b'0';
        if first == end || is_like_date {
            return None;
        }
        let value = (first..end).fold(0, |value, at| value * 10 + u16::from(text.byte(at) - b'0'));
        *octet = value.try_into().ok()?;
    }
    Some((octets.into(), end))
}

/// As in `lib-1.2.3.4`, `lib==1.2.3.4` and `Chrome/120.0.0.0`.
fn is_pinned_version(text: &str, start: usize) -> bool {
    match (text.behind(start, 2), text.behind(start, 1)) {
        (b'=' | b'>' | b'<' | b'~', b'=') => true,
        (name, b'-' | b'/' | b'_') => is_identifier(name),
        _ => false,
    }
}

fn last_word(text: &str, start: usize) -> &str {
    let end = text.run_start(start, 6, |byte| matches!(byte, b' ' | b':' | b'=' | b'"' | b'('));
    let word = text.piece(text.run_start(end, 24, is_letter)..end);
    if word.ends_with("Version") { "version" } else { word }
}

/// The address whose first colon is at `colon`.
pub(super) fn v6_around(text: &str, colon: usize) -> Option<Detection> {
    let run_end =
        text.run_end(colon, LONGEST_V6, |byte| is_hex(byte) || matches!(byte, b':' | b'.'));
    // An address has all eight groups or a `::`, unlike a time of day.
    let tail = text.piece(colon..run_end).as_bytes();
    if tail.len() < 14 && !tail.windows(2).any(|pair| pair == b"::") {
        return None;
    }
    let start = v6_start(text, colon)?;
    let (address, written) = read_v6(text.piece(start..run_end))?;
    let end = start + written.len();
    // Paths in code, slices and fingerprints have few groups, short ones, or no digits.
    let groups = || written.split(':').filter(|group| !group.is_empty());
    let starts_like_network = matches!(address.segments(), [0x2001..=0x2c0f | 0xfc00..=0xfe80, ..]);
    let is_address = (groups().count() >= 3 || starts_like_network || written.contains('.'))
        && groups().any(|group| group.len() > 2)
        && written.bytes().any(is_digit)
        && !is_identifier(text.byte(end))
        && could_be_personal(address.into());
    is_address.then(|| Detection::new(EntityType::IP_ADDRESS, start..end, confidence::CERTAIN))
}

/// Where the group before `colon` starts, unless that is the tail of a word or of more groups.
fn v6_start(text: &str, colon: usize) -> Option<usize> {
    let start = text.run_start(colon, 4, is_hex);
    let follows_group = text.behind(start, 1) == b':' && {
        let previous = text.run_start(start - 1, 4, is_hex);
        previous < start - 1 && !text.follows_identifier(previous)
    };
    (!text.follows_identifier(start) && !follows_group).then_some(start)
}

/// Leaves out a sentence's punctuation, and the port that logs put after a full address.
fn read_v6(run: &str) -> Option<(Ipv6Addr, &str)> {
    let run = run.trim_end_matches('.');
    let written = if run.ends_with("::") { run } else { run.trim_end_matches(':') };
    let without_port =
        written.rsplit_once(':').map(|(address, _)| address).filter(|address| address.len() > 30);
    [Some(written), without_port]
        .into_iter()
        .flatten()
        .find_map(|written| Some((written.parse().ok()?, written)))
}
