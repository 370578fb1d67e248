//! Turns results into text, a file per format. All escaping of outside text happens here.

pub mod json;
pub mod markdown;
pub mod ranking;
pub mod risk;
pub mod terminal;
pub mod text;
pub mod trace;
pub mod train;
pub mod words;
