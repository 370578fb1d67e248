//! Progress bars for long work.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar on standard error. It draws only on a terminal, and clears itself when dropped.
pub fn bar(activity: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}, {eta} left");
    ProgressBar::new(steps as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(activity)
        .with_finish(ProgressFinish::AndClear)
}
