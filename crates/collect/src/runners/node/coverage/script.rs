//! Finds each source's spots in the code that V8 ran, through the source maps of the runner and of a build.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use patchgate_core::files;
use patchgate_syntax::istanbul;
use serde::Deserialize;

use super::source::{MAX_BYTES, Map, Position, Sources, Spot, statement_spots};
use crate::session::Session;

/// A runner's compiler, after a bundler, after TypeScript. Maps that refer to each other end here too.
const MAX_MAPS: usize = 3;

#[derive(Deserialize, PartialEq, Eq, Hash)]
pub struct Script {
    path: PathBuf,
    /// The name of its [`Compiled`], or empty if it ran as it is on disk.
    compiled: String,
}

/// The code that was run in place of a file.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Compiled {
    line_lengths: Vec<u32>,
    /// Empty if they are not known.
    indents: Vec<u32>,
    /// Of what the runner put in front of the first line.
    wrapper_length: u32,
    map: Option<String>,
    /// Given if the project's tool would count its statements, and not those of the source.
    code: Option<String>,
}

/// If this offset of a script ran, so did that line of a source.
pub struct Probe {
    pub offset: u32,
    pub source: usize,
    pub line: u32,
}

/// A place in a source, and where its code is in the script.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Token {
    position: Position,
    offset: u32,
}

/// The tokens of each source, by its number.
type Tokens = BTreeMap<usize, Vec<Token>>;

impl Script {
    /// In the order of their offsets. A script that cannot be traced has none, so its lines do not count as run.
    pub fn probes(&self, session: &Session, sources: &mut Sources) -> Vec<Probe> {
        let mut probes = self.trace(session, sources).unwrap_or_default();
        probes.sort_by_key(|probe| probe.offset);
        probes
    }

    fn trace(&self, session: &Session, sources: &mut Sources) -> Option<Vec<Probe>> {
        let own = sources.load(&self.path)?;
        let on_disk = Compiled::of(&sources[own].text);
        let compiled = match self.compiled.as_str() {
            "" => on_disk.clone(),
            name => {
                serde_json::from_slice(&files::read(&session.work.join("units").join(name), MAX_BYTES).ok()?).ok()?
            }
        };
        let layout = Layout::of(&compiled);

        let mut tokens = if let Some(json) = &compiled.map {
            let map = Map::new(sourcemap::decode_slice(json.as_bytes()).ok()?, &sources[own].path)?;
            let numbers = load_origins(origins_of(&map), Some(own), session, sources);
            if let Some(code) = compiled.code.as_ref().filter(|_| sources[own].map.is_none()) {
                sources.add_spots(own, compiled_spots(code, &map));
            }
            layout.tokens(&map, &numbers)
        } else if !compiled.keeps_lines(&on_disk.line_lengths) {
            return None;
        } else if let Some(map) = &sources[own].map {
            let numbers = load_origins(origins_of(map), None, session, sources);
            layout.tokens(sources[own].map.as_ref()?, &numbers)
        } else {
            let probe =
                |spot: &Spot| Some(Probe { offset: layout.offset(spot.start)?, source: own, line: spot.line() });
            return Some(sources[own].spots.iter().filter_map(probe).collect());
        };
        for _ in 1..MAX_MAPS {
            tokens = follow_builds(tokens, session, sources);
        }
        Some(tokens.into_iter().flat_map(|(source, tokens)| place_spots(source, tokens, sources)).collect())
    }
}

impl Compiled {
    fn of(text: &str) -> Self {
        let measure =
            |line: &str| (line.encode_utf16().count() as u32, (line.len() - line.trim_ascii_start().len()) as u32);
        let (line_lengths, indents) = text.split('\n').map(measure).unzip();
        Self { line_lengths, indents, ..Self::default() }
    }

    /// Whether the code is the file's own. Runners blank a first line's `#!`, and add to the end.
    fn keeps_lines(&self, on_disk: &[u32]) -> bool {
        let inner_rows = 1..on_disk.len().saturating_sub(1).max(1);
        self.line_lengths.get(inner_rows.clone()) == on_disk.get(inner_rows)
    }
}

/// Where each row of a script starts.
struct Layout<'a> {
    starts: Vec<u32>,
    indents: &'a [u32],
}

impl<'a> Layout<'a> {
    fn of(compiled: &'a Compiled) -> Self {
        let mut starts = vec![compiled.wrapper_length];
        for length in &compiled.line_lengths {
            starts.push(starts[starts.len() - 1].saturating_add(*length).saturating_add(1));
        }
        Self { starts, indents: &compiled.indents }
    }

    fn offset(&self, position: Position) -> Option<u32> {
        self.starts.get(position.row as usize)?.checked_add(position.column)
    }

    fn tokens(&self, map: &Map, numbers: &[Option<usize>]) -> Tokens {
        let mut tokens = Tokens::new();
        for token in map.tokens.tokens() {
            let (row, column) = token.get_dst();
            // esbuild maps a statement's indentation, which lies outside V8's range for it.
            let indent = self.indents.get(row as usize).copied().unwrap_or(0);
            let offset = self.offset(Position { row, column: column.max(indent) });
            if let (Some(offset), Some(&Some(source))) = (offset, numbers.get(token.get_src_id() as usize)) {
                let position = Position { row: token.get_src_line(), column: token.get_src_col() };
                tokens.entry(source).or_default().push(Token { position, offset });
            }
        }
        tokens
    }
}

/// Where the statements of compiled code come from. An import or an enum has become one.
fn compiled_spots(code: &str, map: &Map) -> Vec<Spot> {
    let statements = istanbul::statements("compiled.js", code).unwrap_or_default();
    let in_source = |spot: Spot| {
        let token = map.tokens.lookup_token(spot.start.row, spot.start.column)?;
        let start = Position { row: token.get_src_line(), column: token.get_src_col() };
        let is_mapped = token.has_source() && token.get_dst_line() == spot.start.row;
        is_mapped.then(|| Spot { is_ignored: spot.is_ignored, ..Spot::rest_of_row(start) })
    };
    statement_spots(code, &statements).into_iter().filter_map(in_source).collect()
}

/// A map's source, and its text at the time of the build if the map has that.
struct Origin {
    path: PathBuf,
    text: Option<String>,
}

fn origins_of(map: &Map) -> Vec<Origin> {
    let origin = |(name, text): (&str, Option<&str>)| Origin { path: map.path_of(name), text: text.map(str::to_owned) };
    map.tokens.sources().zip(map.tokens.source_contents()).map(origin).collect()
}

/// The number of each origin that is a file of the project, and still what was built. `own` was compiled just now.
fn load_origins(
    origins: Vec<Origin>,
    own: Option<usize>,
    session: &Session,
    sources: &mut Sources,
) -> Vec<Option<usize>> {
    let load = |Origin { path, text }| {
        let number = sources.load(&path)?;
        let source = &sources[number];
        let differs = |built: String| !built.trim_start_matches('\u{feff}').lines().eq(source.text.lines());
        if Some(number) != own && text.is_some_and(differs) {
            session.warn(format!("no coverage of {}: the tests ran an old build of it; build it again", source.name));
            return None;
        }
        Some(number)
    };
    origins.into_iter().map(load).collect()
}

/// Moves the tokens of each built file on to its own sources.
fn follow_builds(tokens: Tokens, session: &Session, sources: &mut Sources) -> Tokens {
    let mut followed = Tokens::new();
    for (number, tokens) in tokens {
        let origins = sources[number].map.as_ref().map(origins_of).unwrap_or_default();
        let numbers = load_origins(origins, None, session, sources);
        let Some(map) = &sources[number].map else {
            followed.entry(number).or_default().extend(tokens);
            continue;
        };
        for Token { position, offset } in tokens {
            let found = map.tokens.lookup_token(position.row, position.column);
            if let Some(origin) = found.filter(|origin| origin.get_dst_line() == position.row)
                && let Some(&Some(source)) = numbers.get(origin.get_src_id() as usize)
            {
                let position = Position { row: origin.get_src_line(), column: origin.get_src_col() };
                followed.entry(source).or_default().push(Token { position, offset });
            }
        }
    }
    followed
}

fn place_spots(source: usize, mut tokens: Vec<Token>, sources: &mut Sources) -> Vec<Probe> {
    // Compilers repeat a position where its construct ends, so the first token of each is the one that counts.
    tokens.sort_unstable();
    tokens.dedup_by_key(|token| token.position);
    if sources[source].is_unparsed {
        let firsts = tokens.iter().dedup_by(|one, other| one.position.row == other.position.row);
        sources.add_spots(source, firsts.map(|token| Spot::rest_of_row(token.position)));
    }
    let probe = |spot: &Spot| Some(Probe { offset: token_for(spot, &tokens)?.offset, source, line: spot.line() });
    sources[source].spots.iter().filter_map(probe).collect()
}

/// The spot's first token. Some maps have only one token for each row, and that lies before it.
fn token_for(spot: &Spot, tokens: &[Token]) -> Option<Token> {
    let (before, rest) = tokens.split_at(tokens.partition_point(|token| token.position < spot.start));
    let within = rest.first().filter(|token| token.position < spot.end);
    let is_on_first_row = |token: &&Token| token.position.row == spot.start.row;
    within.filter(is_on_first_row).or(before.last().filter(is_on_first_row)).or(within).copied()
}
