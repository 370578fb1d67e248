//! A report's bytes: unpacked, decoded and bounded.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Take};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use patchgate_core::files::MIB;
use quick_xml::events::Event;

const MAX_BYTES: u64 = 16 * 1024 * MIB;
/// A repeated log line packs about 300 to 1, and gzip can reach 1,030 to 1.
const MAX_GZIP_RATIO: u64 = 500;
const LIMITS: Limits = Limits { sample: 128 * MIB, total: MAX_BYTES };
const MAX_LINE_BYTES: usize = MIB as usize;
const BUFFER_BYTES: usize = 32 << 10;

pub type Text = BufReader<Box<dyn Read>>;

/// What is wrong with a report. The caller adds the file's name.
pub fn invalid(cause: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

pub fn ends_early() -> io::Error {
    invalid("the file ends early")
}

/// The file's bytes, unpacked if it is gzipped.
pub fn bytes(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_BYTES {
        return Err(too_large());
    }
    let mut file = BufReader::new(file.take(MAX_BYTES));
    if !file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        return Ok(Box::new(file));
    }
    // Parsing is far slower than unpacking, so a file that could pass the limit is first only unpacked for a while.
    if size > MAX_BYTES / MAX_GZIP_RATIO {
        let probe = Unpacker::new(BufReader::new(File::open(path)?.take(MAX_BYTES)), size, LIMITS);
        io::copy(&mut probe.take(LIMITS.sample + 1), &mut io::sink())?;
    }
    Ok(Box::new(Unpacker::new(file, size, LIMITS)))
}

/// The file as UTF-8, by its byte order mark or XML declaration.
pub fn text(path: &Path) -> io::Result<Text> {
    let mut source = bytes(path)?;
    let mut head = Vec::new();
    source.by_ref().take(256).read_to_end(&mut head)?;
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(Some(declared_encoding(&head).unwrap_or(UTF_8)))
        .bom_override(true)
        .strip_bom(true)
        .build_with_buffer(Cursor::new(head).chain(source), vec![0; BUFFER_BYTES])?;
    Ok(BufReader::with_capacity(BUFFER_BYTES, Box::new(decoder)))
}

fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [b'<', 0, ..] => return Some(UTF_16LE),
        [0, b'<', ..] => return Some(UTF_16BE),
        _ => {}
    }
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(head).read_event() else { return None };
    // .NET declares UTF-16 in files that it then saves as UTF-8; `output_encoding` undoes that.
    Encoding::for_label(declaration.encoding()?.ok()?.as_bytes()).map(Encoding::output_encoding)
}

/// Calls `visit` with each line that is not blank, trimmed, and puts the line's number in its errors.
pub fn each_line(mut text: Text, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let (mut number, mut previous_end) = (0_u64, 0);
    let mut visit = |line: &[u8], end: u8| {
        number += u64::from((previous_end, line.len(), end) != (b'\r', 0, b'\n'));
        previous_end = end;
        match line.trim_ascii() {
            [] => Ok(()),
            line => visit(line).map_err(|cause| invalid(format_args!("line {number}: {cause}"))),
        }
    };
    let mut pending = Vec::new();
    loop {
        let chunk = text.fill_buf()?;
        let read = chunk.len();
        if read == 0 {
            return visit(&pending, 0);
        }
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', chunk) {
            if pending.is_empty() {
                visit(&chunk[start..end], chunk[end])?;
            } else {
                pending.extend_from_slice(&chunk[start..end]);
                visit(&pending, chunk[end])?;
                pending.clear();
            }
            start = end + 1;
        }
        pending.extend_from_slice(&chunk[start..]);
        if pending.len() > MAX_LINE_BYTES {
            return Err(invalid(format_args!("a line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)));
        }
        text.consume(read);
    }
}

fn too_large() -> io::Error {
    invalid(format_args!("larger than the limit of {} GiB", MAX_BYTES >> 30))
}

#[derive(Clone, Copy)]
struct Limits {
    /// So many bytes may unpack at any rate. From there on, the rate so far stands for the whole file.
    sample: u64,
    total: u64,
}

struct Unpacker<R> {
    decoder: MultiGzDecoder<BufReader<Take<R>>>,
    packed_size: u64,
    unpacked: u64,
    limits: Limits,
}

impl<R: Read> Unpacker<R> {
    /// `packed` must have been limited to [`MAX_BYTES`], which is how its reads are counted.
    fn new(packed: BufReader<Take<R>>, packed_size: u64, limits: Limits) -> Self {
        Self { decoder: MultiGzDecoder::new(packed), packed_size, unpacked: 0, limits }
    }
}

impl<R: Read> Read for Unpacker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.decoder.read(buffer).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => ends_early(),
            _ => invalid(format_args!("cannot unpack it: {cause}")),
        })?;
        self.unpacked += read as u64;
        if self.unpacked <= self.limits.sample {
            return Ok(read);
        }
        let packed = MAX_BYTES - self.decoder.get_ref().get_ref().limit();
        let ratio = self.unpacked as f64 / packed as f64;
        if ratio > MAX_GZIP_RATIO as f64 {
            Err(invalid(format_args!("it unpacks to more than the limit of {MAX_GZIP_RATIO} times its size")))
        } else if ratio * self.packed_size.max(packed) as f64 > self.limits.total as f64 {
            Err(invalid(format_args!("at the rate that it unpacks, it is {}", too_large())))
        } else {
            Ok(read)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// How much of 100 copies of `text`, gzipped, comes out under small limits, and how that ends.
    fn unpack(text: &str, total: u64) -> (u64, io::Result<u64>) {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(text.as_bytes()).unwrap();
        let packed = encoder.finish().unwrap().repeat(100);
        let source = BufReader::with_capacity(64, packed.as_slice().take(MAX_BYTES));
        let mut unpacker = Unpacker::new(source, packed.len() as u64, Limits { sample: MIB, total });
        let ending = io::copy(&mut unpacker, &mut io::sink());
        (unpacker.unpacked, ending)
    }

    #[test]
    fn a_gzip_past_a_limit_is_refused_from_its_start() {
        let cases = "<testcase classname='a' name='b'/>".repeat(2000);
        for (text, cause) in [(&"\0".repeat(200_000), "500 times its size"), (&cases, "at the rate that it unpacks")] {
            let (unpacked, ending) = unpack(text, 4 * MIB);
            assert!(ending.unwrap_err().to_string().contains(cause) && unpacked < 2 * MIB, "{cause}");
        }
        assert_eq!(unpack(&cases, 8 * MIB).1.unwrap(), cases.len() as u64 * 100);
    }
}
