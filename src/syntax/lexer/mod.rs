//! Fast, line-by-line reading of source text: code or comment, tokens, branches.
