//! The project's source files, and the places in them that count for coverage.

use std::collections::HashMap;
use std::ops::Index;
use std::path::{Path, PathBuf};

use patchgate_core::{Context, Result, files};
use patchgate_syntax::istanbul;
use sourcemap::SourceMap;

use patchgate_core::paths::relative;

/// Bundles and their maps are this large. Sources are not.
pub const MAX_BYTES: u64 = 64 * files::MIB;

/// What makes a line count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counting {
    /// A statement starts on it.
    Statements,
    /// It exists.
    Lines,
}

/// A place as source maps give it: both from 0, and the column in UTF-16 units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub row: u32,
    pub column: u32,
}

/// A stretch of source. Its first line has run if its start has.
pub struct Spot {
    pub start: Position,
    pub end: Position,
    pub is_ignored: bool,
}

impl Spot {
    pub fn line(&self) -> u32 {
        self.start.row + 1
    }

    /// From a place to the end of its row.
    pub fn rest_of_row(start: Position) -> Self {
        Self { start, end: Position { row: start.row + 1, column: 0 }, is_ignored: false }
    }
}

pub struct Source {
    pub path: PathBuf,
    /// From the repository's top.
    pub name: String,
    pub text: String,
    /// Its own source map, if it is the output of a build.
    pub map: Option<Map>,
    pub spots: Vec<Spot>,
    /// It has no grammar here, as with Vue and Svelte, so its spots are the lines that scripts map to.
    pub is_unparsed: bool,
}

pub struct Map {
    pub tokens: SourceMap,
    /// Where its paths start.
    pub folder: PathBuf,
}

impl Source {
    fn read(path: PathBuf, name: String, counting: Counting) -> Option<Self> {
        let text = files::read_text(&path, MAX_BYTES).ok()?;
        let map = own_map(&path, &text);
        let statements = if map.is_some() { None } else { istanbul::statements(&name, &text) };
        let spots = statements.as_deref().map(|statements| match counting {
            Counting::Statements => statement_spots(&text, statements),
            Counting::Lines => line_spots(&text, &statement_spots(&text, statements)),
        });
        Some(Self { path, name, text, map, is_unparsed: spots.is_none(), spots: spots.unwrap_or_default() })
    }

    /// Whether it is known which of its lines count.
    pub fn is_listed(&self) -> bool {
        !self.is_unparsed || !self.spots.is_empty()
    }
}

pub fn statement_spots(text: &str, statements: &[istanbul::Statement]) -> Vec<Spot> {
    let row_starts: Vec<usize> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    // How many more bytes than UTF-16 units the text has, up to the end of each character that adds to that.
    let mut excess = vec![(0, 0)];
    for (at, letter) in text.char_indices().filter(|(_, letter)| !letter.is_ascii()) {
        let (_, so_far) = excess[excess.len() - 1];
        excess.push((at + letter.len_utf8(), so_far + letter.len_utf8() - letter.len_utf16()));
    }
    let units_before = |byte: usize| {
        let (_, extra_bytes) = excess[excess.partition_point(|(end, _)| *end <= byte) - 1];
        byte - extra_bytes
    };
    let position = |byte: usize| {
        let row = row_starts.partition_point(|start| *start <= byte) - 1;
        Position { row: row as u32, column: (units_before(byte) - units_before(row_starts[row])) as u32 }
    };
    let spot = |statement: &istanbul::Statement| Spot {
        start: position(statement.bytes.start),
        end: position(statement.bytes.end),
        is_ignored: statement.is_ignored,
    };
    statements.iter().map(spot).collect()
}

/// For c8, a line has run unless one range that did not run holds it from end to end. An ignored one always has.
fn line_spots(text: &str, statements: &[Spot]) -> Vec<Spot> {
    let mut is_ignored = vec![false; text.lines().count() + 1];
    for statement in statements.iter().filter(|statement| statement.is_ignored) {
        is_ignored[statement.start.row as usize..=statement.end.row as usize].fill(true);
    }
    let ends = |(row, line): (usize, &str)| {
        let last_column = line.encode_utf16().count().saturating_sub(1);
        let at = |column: usize| Spot::rest_of_row(Position { row: row as u32, column: column as u32 });
        [0, last_column].map(|column| Spot { is_ignored: is_ignored[row], ..at(column) })
    };
    text.lines().enumerate().flat_map(ends).collect()
}

/// The map that a file's last line refers to.
fn own_map(path: &Path, text: &str) -> Option<Map> {
    let address = text.trim_end().lines().next_back()?.strip_prefix("//# sourceMappingURL=")?;
    let (json, map_file) = match address.split_once(";base64,") {
        Some((_, data)) => {
            let plain_address = format!("data:application/json;base64,{data}");
            (sourcemap::decode_data_url(&plain_address), path.to_owned())
        }
        None => {
            let map_file = path.with_file_name(address);
            (sourcemap::decode_slice(&files::read(&map_file, MAX_BYTES).ok()?), map_file)
        }
    };
    Map::new(json.ok()?, &map_file)
}

impl Map {
    /// `file` holds the map, inline or alone.
    pub fn new(decoded: sourcemap::DecodedMap, file: &Path) -> Option<Self> {
        let tokens = match decoded {
            sourcemap::DecodedMap::Regular(map) => map,
            sourcemap::DecodedMap::Index(sections) => sections.flatten().ok()?,
            sourcemap::DecodedMap::Hermes(_) => return None,
        };
        Some(Self { tokens, folder: file.parent()?.to_owned() })
    }

    /// The file that one of its sources stands for.
    pub fn path_of(&self, source: &str) -> PathBuf {
        let from_address = url::Url::parse(source).ok().and_then(|address| address.to_file_path().ok());
        from_address.unwrap_or_else(|| self.folder.join(source.split('?').next().unwrap_or(source)))
    }
}

/// Each source that has come up, by a number.
pub struct Sources {
    root: PathBuf,
    counting: Counting,
    all: Vec<Source>,
    numbers: HashMap<PathBuf, Option<usize>>,
}

impl Sources {
    pub fn new(root: &Path, counting: Counting) -> Result<Self> {
        let root = root.canonicalize().context(root.display())?;
        Ok(Self { root, counting, all: Vec::new(), numbers: HashMap::new() })
    }

    /// None if it is no file of the project.
    pub fn load(&mut self, path: &Path) -> Option<usize> {
        let path = path.canonicalize().ok()?;
        *self.numbers.entry(path).or_insert_with_key(|path| {
            let name = relative(&self.root, path);
            let is_ours = path.starts_with(&self.root) && !name.split('/').any(|part| part == "node_modules");
            self.all.push(is_ours.then(|| Source::read(path.clone(), name, self.counting))??);
            Some(self.all.len() - 1)
        })
    }

    pub fn add_spots(&mut self, number: usize, spots: impl IntoIterator<Item = Spot>) {
        self.all[number].spots.extend(spots);
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Source)> {
        self.all.iter().enumerate()
    }
}

impl Index<usize> for Sources {
    type Output = Source;

    fn index(&self, number: usize) -> &Source {
        &self.all[number]
    }
}
