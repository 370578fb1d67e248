//! JaCoCo XML. A report of one session may be one test's.

use std::io;
use std::path::Path;

use super::{line_number, ran};
use crate::branches::counted;
use crate::input;
use crate::input::invalid;
use crate::measured::Measured;
use crate::xml::{Node, each_node};

pub fn read(path: &Path) -> io::Result<Measured> {
    let mut report = Measured::default();
    let (mut module, mut package, mut source, mut sessions) = (String::new(), String::new(), None, 0);
    each_node(input::text(path)?, |node| {
        let Node::Open(element) = node else { return Ok(()) };
        let attribute = |name| element.attributes([name]).map(|[value]| value.into_owned());
        match (element.name(), source) {
            ("report" | "group", _) => module = attribute("name")?,
            ("package", _) => package = attribute("name")?.replace('.', "/"),
            ("sessioninfo", _) => {
                sessions += 1;
                report.label = Some(attribute("id")?).filter(|_| sessions == 1);
            }
            ("sourcefile", _) => {
                let path = format!("{package}/{}", attribute("name")?);
                source = Some(report.source_in(&module, path.trim_start_matches('/'))?);
            }
            ("line", Some(source)) => {
                let [number, covered, missed, branches @ ..] = element.attributes(["nr", "ci", "mi", "cb", "mb"])?;
                if covered.is_empty() && missed.is_empty() {
                    return Err(invalid("its lines do not say whether they ran, as in gcovr's JaCoCo output"));
                }
                let ran = !covered.is_empty() && ran(covered.as_bytes())?;
                let number = line_number(number.as_bytes())?;
                report.line(source, number, ran, None)?;
                let [taken, not_taken] = branches.map(|count| count.parse::<u32>().map_or(0, u64::from));
                report.branches(source, number, counted(taken, taken + not_taken));
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(report)
}
