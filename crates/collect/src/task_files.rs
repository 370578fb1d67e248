//! Scripts that by convention start one runner and do nothing else, where a look at their text confirms it.

use std::path::Path;

use patchgate_core::files::{self, MIB};
use patchgate_core::pattern;
use regex::Regex;

/// `node-test` or `tape` for a file that imports it, and so can be run by itself.
pub fn runner_of_node_script(script: &Path) -> Option<&'static str> {
    let text = files::read_text(script, MIB).ok()?;
    let imports = |module: &str| text.contains(&format!("'{module}'")) || text.contains(&format!("\"{module}\""));
    imports("node:test").then_some("node-test").or_else(|| imports("tape").then_some("tape"))
}

/// `django` for a `runtests.py` that calls Django's runner once, and `unittest` for a file of tests that runs itself.
pub fn runner_of_python_script(script: &Path) -> Option<&'static str> {
    pattern!(START, r"execute_from_command_line\(|\.run_tests\(");
    pattern!(MORE, r"(?m)subprocess|os\.system|\.main\(|call_command|^\s*(for|while) ");
    let text = files::read_text(script, MIB).ok()?;
    if text.trim_end().ends_with("unittest.main()") {
        return Some("unittest");
    }
    let is_for_tests = ["'test'", "\"test\"", ".run_tests("].iter().any(|word| text.contains(word));
    // `manage.py` runs whichever command it is given.
    let is_plain = START.find_iter(&text).count() == 1 && !MORE.is_match(&text) && !script.ends_with("manage.py");
    (is_for_tests && is_plain).then_some("django")
}

/// The runner behind `rake test` or `rake spec`, if the Rakefile makes that task in the usual way and adds nothing to it.
pub fn runner_of_rake_task(arguments: &[String], folder: &Path) -> Option<&'static str> {
    let [task] = arguments else { return None };
    let (runner, maker) = match task.as_str() {
        "test" => ("minitest", "TestTask"),
        "spec" => ("rspec", "RSpec::Core::RakeTask"),
        _ => return None,
    };
    let text = files::read_text(&folder.join("Rakefile"), MIB).ok()?;
    let makers = Regex::new(&format!(r"{maker}\.(new|create)\b(.*)")).ok()?;
    let usual = Regex::new(&format!(r#"^[\s(]*([:'"]{task}['"]?)?[\s)]*(do\b.*|\{{.*)?$"#)).ok()?;
    let added = Regex::new(&format!(r#"task[\s(]+[:'"]?{task}\b[^:]|task[\s(]+{task}:|enhance|\.rake\b"#)).ok()?;
    let made: Vec<_> = makers.captures_iter(&text).collect();
    let is_usual = matches!(made.as_slice(), [only] if usual.is_match(&only[2]));
    (is_usual && !added.is_match(&text) && !folder.join("rakelib").exists()).then_some(runner)
}
