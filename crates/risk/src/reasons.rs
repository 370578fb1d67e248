//! Shares a score out among files and hunks, and says in words what each did to earn its share.

use itertools::Itertools;
use patchgate_core::words::count;

use super::scorer::Scorer;
use super::{FileRisk, HunkRisk};
use crate::history::{Feature, FileMeasures, HunkMeasures, Measures, Part};

const MOST_REASONS: usize = 3;
const MOST_HUNKS: usize = 5;

/// What each feature adds, as a share of all that they add.
type Shares = Vec<Share>;

struct Share {
    feature: Feature,
    share: f64,
}

/// A feature's contribution goes to files, then to hunks, in proportion to how much of it each has.
pub(crate) fn files(scorer: &Scorer, measures: &Measures) -> Vec<FileRisk> {
    let added = Feature::ALL.iter().map(|&feature| (feature, scorer.contribution(feature, &measures.features)));
    let added = added.filter(|(_, added)| *added > 0.0).collect_vec();
    let total: f64 = added.iter().map(|(_, added)| added).sum();
    let shares = added.into_iter().map(|(feature, added)| Share { feature, share: added / total }).collect();
    let split = divide(&shares, measures.files.iter().map(|file| &file.whole));
    let files =
        measures.files.iter().zip(split).filter(|(_, shares)| !shares.is_empty()).map(|(file, shares)| FileRisk {
            path: file.path.clone(),
            share: sum(&shares),
            reasons: reasons(&shares, &file.whole, file),
            hunks: hunks(&shares, file),
        });
    files.sorted_by(|a, b| b.share.total_cmp(&a.share)).collect()
}

fn hunks(shares: &Shares, file: &FileMeasures) -> Vec<HunkRisk> {
    let split = divide(shares, file.hunks.iter().map(|hunk| &hunk.part));
    let hunks = file.hunks.iter().zip(split).filter(|(_, shares)| !shares.is_empty());
    let most = hunks.sorted_by(|a, b| sum(&b.1).total_cmp(&sum(&a.1))).take(MOST_HUNKS);
    most.map(|(HunkMeasures { lines, part }, shares)| {
        // A deletion is shown on the line before it, which the file still has.
        let end_line = lines.end.max(1);
        HunkRisk {
            line: end_line.min(lines.start + 1),
            end_line,
            share: sum(&shares),
            reasons: reasons(&shares, part, file),
        }
    })
    .collect()
}

fn sum(shares: &Shares) -> f64 {
    shares.iter().map(|found| found.share).sum()
}

fn divide<'a>(shares: &Shares, parts: impl Iterator<Item = &'a Part> + Clone) -> Vec<Shares> {
    let value = |part: &Part, feature: Feature| f64::from(part.features[feature]);
    let totals = shares
        .iter()
        .map(|&Share { feature, .. }| parts.clone().map(|part| value(part, feature)).sum::<f64>())
        .collect_vec();
    let of_part = |part: &Part| {
        let present = shares.iter().zip(&totals).filter(|(found, _)| value(part, found.feature) > 0.0);
        present
            .map(|(&Share { feature, share }, total)| Share { feature, share: share * value(part, feature) / total })
            .collect()
    };
    parts.map(of_part).collect()
}

fn reasons(shares: &Shares, part: &Part, file: &FileMeasures) -> Vec<String> {
    let said = shares.iter().filter_map(|&Share { feature, share }| Some((words(feature, part, file)?, share)));
    // Several features may come down to the same words.
    let totals = said.into_grouping_map().sum().into_iter();
    let strongest = totals.sorted_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    strongest.take(MOST_REASONS).map(|(words, _)| words).collect()
}

fn words(feature: Feature, part: &Part, file: &FileMeasures) -> Option<String> {
    let number = part.features[feature] as usize;
    let counted = |noun| count(number, noun);
    Some(match feature {
        Feature::Code | Feature::NewNames | Feature::Calls | Feature::Assignments => {
            format!("writes {} of code", count(part.lines as usize, "line"))
        }
        Feature::Branches => format!("adds {}", counted("condition")),
        Feature::Loops => format!("writes {}", counted("loop")),
        Feature::Concurrency => "uses locks, threads or async code".to_owned(),
        Feature::Memory => "allocates, copies or frees resources".to_owned(),
        Feature::Insertions => (number > 1).then(|| format!("inserts code in {}", counted("place")))?,
        Feature::Removed => format!("rewrites or removes {}", counted("line")),
        Feature::Moved => format!("moves {}", counted("line")),
        Feature::Origins => format!("rewrites code from {}", counted("commit")),
        Feature::FixOrigins => format!("rewrites code from {}", counted("bug-fixing commit")),
        Feature::YoungLines => format!("rewrites {} under 90 days old", counted("line")),
        Feature::FixedFiles | Feature::FixedTests => match file.fixes_in_a_year {
            0 | 1 => return None,
            fixes => format!("was fixed {fixes} times in the last year"),
        },
        Feature::ConfigLines | Feature::ConfigFiles => "changes configuration, layout or the build".to_owned(),
        Feature::TestFiles | Feature::TestTokens => "alters or removes what existing tests check".to_owned(),
    })
}
