//! Which bytes are text, and where its lines end.
//!
//! A change chooses its files' bytes. So no NUL, byte order mark or line ending may hide a line that a compiler reads.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Language, paths};

/// How much of a file is looked at. It is git's number: <https://github.com/git/git/blob/master/xdiff-interface.c>.
const PROBE_BYTES: usize = 8000;

/// Endings and names of files without a language that tools read as text, whatever else is in them.
const TEXT_NAMES: &str = "bat bazel bzl cfg cmake cmd conf containerfile csproj css csv dockerfile env gemfile gemspec \
                          gradle graphql hcl htm html ini jenkinsfile json jsonc kts makefile md mk nix properties \
                          proto rakefile rst scss svg tf toml tsv txt xml yaml yml";

/// Whether the file has no lines to judge, like a picture or an archive.
pub fn is_binary(path: &str, bytes: &[u8]) -> bool {
    let probe = probe(bytes);
    if !probe.contains(&0) {
        return false;
    }
    let is_control = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    // The probe may end in the middle of a character.
    let is_utf8 = str::from_utf8(probe).err().is_none_or(|error| error.error_len().is_none());
    let has_few_controls = 8 * probe.iter().filter(is_control).count() <= probe.len();
    let reads_as_text = is_utf8 && has_few_controls;
    !(reads_as_text || is_named_as_text(path) || bytes.starts_with(b"#!") || utf16(bytes).is_some())
}

/// The file without a byte order mark, in UTF-8 if it was UTF-16, and with `\n` wherever a line ends.
///
/// Other bytes stay as they are, so that two texts in a legacy encoding still differ.
pub fn normalise(path: &str, mut bytes: Vec<u8>) -> Vec<u8> {
    if let Some(encoding) = utf16(&bytes) {
        bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
    } else if let Some((encoding, length)) = Encoding::for_bom(&bytes)
        && encoding == UTF_8
    {
        bytes.drain(..length);
    }
    if bytes.contains(&b'\r') && (carriage_return_ends_a_line(path) || !bytes.contains(&b'\n')) {
        for at in 0..bytes.len() {
            if bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n') {
                bytes[at] = b'\n';
            }
        }
    }
    bytes
}

/// UTF-8, with each byte that is not taken for Windows-1252, the commonest legacy encoding.
pub fn readable(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text += &WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0;
    }
    text.into()
}

fn probe(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(PROBE_BYTES)]
}

fn is_named_as_text(path: &str) -> bool {
    let name = paths::name(path);
    let is_listed = |part: &str| TEXT_NAMES.split(' ').any(|known| known.eq_ignore_ascii_case(part));
    let is_variant = ["Dockerfile.", "Makefile.", ".env."].iter().any(|start| name.starts_with(start));
    Language::of(path).is_some() || is_variant || name.rsplit('.').next().is_some_and(is_listed)
}

/// In the other languages a comment goes on past a lone `\r`.
fn carriage_return_ends_a_line(path: &str) -> bool {
    use Language::{Go, Perl, Ruby, Rust, Shell};
    Language::of(path).is_some_and(|language| !matches!(language, Go | Perl | Ruby | Rust | Shell))
}

/// The byte order of UTF-16 text. A mark alone is not believed: a script with one in front still runs.
fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    if marked.is_none() && !bytes.iter().take(2).any(|&byte| byte == 0) {
        return None;
    }
    if !bytes.len().is_multiple_of(2) {
        return None;
    }
    [UTF_16LE, UTF_16BE].into_iter().find(|encoding| reads_as_utf16(bytes, encoding, marked))
}

/// `marked` is the encoding that the byte order mark names, if there is one.
fn reads_as_utf16(bytes: &[u8], encoding: &'static Encoding, marked: Option<&'static Encoding>) -> bool {
    let (pairs, _) = bytes.as_chunks::<2>();
    let unit_of = if encoding == UTF_16LE { u16::from_le_bytes } else { u16::from_be_bytes };
    let units = || pairs.iter().copied().map(unit_of);

    let ascii_units = units().filter(|unit| matches!(unit, 0x09..=0x0d | 0x20..=0x7e)).count();
    let is_plausible = match marked {
        Some(marked) => marked == encoding && ascii_units > 0,
        None => 10 * ascii_units > 9 * pairs.len(),
    };
    // A file that would lose most of its lines this way is a script with a mark in front.
    let line_ends = units().filter(|&unit| unit == u16::from(b'\n')).count();
    let line_ends_as_bytes = bytes.iter().filter(|&&byte| byte == b'\n').count();
    is_plausible && 2 * line_ends >= line_ends_as_bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str, bytes: &[u8]) -> Option<String> {
        (!is_binary(path, bytes)).then(|| readable(&normalise(path, bytes.to_vec())).into_owned())
    }

    #[test]
    fn every_way_of_saving_a_text_gives_the_same_lines() {
        let text = "name = 'café'\nprint(name, name, name)\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for saved in [
            [b"\xef\xbb\xbf", text.as_bytes()].concat(),
            [b"\xff\xfe", &little[..]].concat(),
            [b"\xfe\xff", &big[..]].concat(),
            little,
            big,
            WINDOWS_1252.encode(text).0.into_owned(),
            text.replace('\n', "\r").into_bytes(),
        ] {
            assert_eq!(read("notes", &saved).as_deref(), Some(text), "{saved:?}");
        }
    }

    #[test]
    fn odd_bytes_hide_no_line() {
        for (path, bytes) in [
            ("Dockerfile", &b"# \0\0\0\0\0\0\xff\nrun it\n"[..]),
            ("hook", b"#!/bin/sh\n# \0\0\0\0\0\0\xff\nrun it\n"),
            ("app.unheard-of", b"# \0\nrun it\n"),
            ("a.sh", b"\xff\xfe#\0\nrun it\n"),
            ("a.py", b"# note\rrun it\n"),
        ] {
            assert_eq!(read(path, bytes).unwrap().lines().last(), Some("run it"), "{path}");
        }
    }

    #[test]
    fn pictures_and_archives_are_binary() {
        assert_eq!(read("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), None);
        assert_eq!(read("a.json.gz", b"\x1f\x8b\x08\0\0\0\0\0"), None);
        assert_eq!(read("zeros", &[0; 64]), None);
    }
}
