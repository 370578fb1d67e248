//! The parsers and their query files.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use patchgate_core::Language;
use rustc_hash::FxHashMap;
use tree_sitter::{
    ParseOptions, ParseState, Parser, Query, QueryCursor, QueryCursorOptions, QueryCursorState, StreamingIterator, Tree,
};

use super::marks::Marks;

/// Nodes below this depth count as plain text of the statement around them. Queries cost more at each level.
const MAX_DEPTH: u32 = 400;

/// A language's parser, and its query, which is compiled on first use.
pub(crate) struct Grammar {
    language: fn() -> tree_sitter::Language,
    query_files: &'static [&'static str],
    /// With the marks of each capture.
    compiled: OnceLock<(Query, Vec<Marks>)>,
}

macro_rules! grammar {
    ($language:path, $($file:literal),+) => {{
        static GRAMMAR: Grammar = Grammar {
            language: || $language.into(),
            query_files: &[$(include_str!(concat!("queries/", $file, ".scm"))),+],
            compiled: OnceLock::new(),
        };
        &GRAMMAR
    }};
}

impl Grammar {
    pub fn of(path: &str) -> Option<&'static Self> {
        Some(match Language::of(path)? {
            // A `.h` file may be either, and the C++ grammar reads nearly all of C.
            Language::C if !path.ends_with(".h") => grammar!(tree_sitter_c::LANGUAGE, "c"),
            Language::C | Language::Cpp => grammar!(tree_sitter_cpp::LANGUAGE, "c", "cpp"),
            Language::CSharp => grammar!(tree_sitter_c_sharp::LANGUAGE, "csharp"),
            Language::Go => grammar!(tree_sitter_go::LANGUAGE, "go"),
            Language::Java => grammar!(tree_sitter_java::LANGUAGE, "java"),
            Language::JavaScript => grammar!(tree_sitter_javascript::LANGUAGE, "ecmascript", "javascript"),
            Language::Kotlin => grammar!(tree_sitter_kotlin_ng::LANGUAGE, "kotlin"),
            Language::Php => grammar!(tree_sitter_php::LANGUAGE_PHP, "php"),
            Language::Python => grammar!(tree_sitter_python::LANGUAGE, "python"),
            Language::Ruby => grammar!(tree_sitter_ruby::LANGUAGE, "ruby"),
            Language::Rust => grammar!(tree_sitter_rust::LANGUAGE, "rust"),
            Language::TypeScript if path.ends_with(".tsx") => {
                grammar!(tree_sitter_typescript::LANGUAGE_TSX, "ecmascript", "typescript")
            }
            Language::TypeScript => grammar!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, "ecmascript", "typescript"),
            _ => return None,
        })
    }

    pub fn parse(&self, text: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&(self.language)()).expect("the grammar suits this version of tree-sitter");
        let mut budget = Budget::for_text(text);
        let mut progress = |_: &ParseState| budget.spend();
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)))
    }

    /// The marks of each captured node, by its id.
    pub(super) fn mark(&self, tree: &Tree, text: &str) -> Option<FxHashMap<usize, Marks>> {
        let (query, captures) = self.compiled.get_or_init(|| self.compile());
        let mut marks = FxHashMap::<usize, Marks>::default();
        let mut budget = Budget::for_text(text);
        let mut progress = |_: &QueryCursorState| budget.spend();
        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(Some(MAX_DEPTH));
        let options = QueryCursorOptions::new().progress_callback(&mut progress);
        let mut matches = cursor.matches_with_options(query, tree.root_node(), text.as_bytes(), options);
        while let Some(found) = matches.next() {
            for capture in found.captures() {
                *marks.entry(capture.node.id()).or_default() |= captures[capture.index as usize];
            }
        }
        drop(matches);
        (budget.0 > 0).then_some(marks)
    }

    fn compile(&self) -> (Query, Vec<Marks>) {
        let _span = tracing::debug_span!("compile_query").entered();
        let query = Query::new(&(self.language)(), &self.query_files.concat()).expect("the query file is valid");
        let captures = query.capture_names().iter().map(|name| Marks::of_capture(name)).collect();
        (query, captures)
    }
}

/// Bounds the work on text that makes the parser thrash. It counts steps, not time, so that results repeat.
struct Budget(usize);

impl Budget {
    /// Tree-sitter reports once in a hundred steps, and real code takes about one step a byte.
    fn for_text(text: &str) -> Self {
        Self(1000 + text.len() / 5)
    }

    fn spend(&mut self) -> ControlFlow<()> {
        self.0 = self.0.saturating_sub(1);
        if self.0 == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
