//! What the look of a line tells, in a language that we do not parse.

use patchgate_core::pattern;
use patchgate_syntax::lines::indent;

/// For each line, whether it only declares something, and so has nothing to run.
pub(super) fn declarations(texts: &[&str]) -> Vec<bool> {
    let opens_type = pattern!(r"^\s*([a-z]+ )?protocol \w+[^{]*\{\s*$");
    let declares = pattern!(
        r#"(?x) ^\s* (
            (library | part | part\ of | module | namespace | alias | defmodule | typealias | typedef) \  [\w'"]
            | export\ ['"] | library;
            | @(spec | type | typep | callback | behaviour | impl) \s
            | ([a-z]+\ )* (class | struct | enum | extension | mixin) \ \w+ [^(){]* \{ \s*$
            | ([a-z]+\ )* (let | var) \ \w+ : [^={]+ $
            | case \ [\w,\ ]+ $
            | end \s*$
        )"#
    );
    let mut type_indent = None;
    let is_declaration = |text: &&str| {
        if !text.trim().is_empty() && type_indent.is_none_or(|start| indent(text) <= start) {
            type_indent = opens_type.is_match(text).then(|| indent(text));
        }
        type_indent.is_some() || declares.is_match(text)
    };
    texts.iter().map(is_declaration).collect()
}

/// Whether an operator ties a line to the one before it, as in a pipeline or a chain of calls.
pub(super) fn is_tied(before: &str, text: &str) -> bool {
    pattern!(r"^\s*(\|>|\??\.|&&|\|\||\?\?|(<>|\+\+|[-+*/?:]) )").is_match(text)
        || pattern!(r"(\|>|%>%|&&|\|\||<>| [=+\\])\s*$").is_match(before)
}
