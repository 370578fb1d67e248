//! Finds JaCoCo among the jars that are on the machine already.

use std::env;
use std::path::{Path, PathBuf};

use patchgate_core::Result;
use walkdir::WalkDir;

use crate::runners::support::no_coverage;

pub struct Jacoco {
    /// The agent itself, or the jar that holds it as `jacocoagent.jar`.
    pub agent: PathBuf,
    /// What it takes to turn probes into lines.
    pub libraries: Vec<PathBuf>,
}

impl Jacoco {
    /// Looks in Maven's repository, Gradle's cache and Debian's folder.
    pub fn find(maven_repository: Option<PathBuf>) -> Result<Self> {
        let home = env::home_dir().unwrap_or_default();
        let maven = maven_repository.unwrap_or_else(|| home.join(".m2/repository"));
        let gradle = env::var_os("GRADLE_USER_HOME").map_or_else(|| home.join(".gradle"), PathBuf::from);
        let gradle = gradle.join("caches/modules-2/files-2.1");
        let flat = env::var_os("JACOCO_JARS").map(PathBuf::from);
        let mut places = flat.map(|folder| [folder.clone(), folder]).into_iter().chain([
            [maven.join("org/jacoco"), maven.join("org/ow2/asm")],
            [gradle.join("org.jacoco"), gradle.join("org.ow2.asm")],
            ["/usr/share/java".into(), "/usr/share/java".into()],
        ]);
        places.find_map(|[jacoco, asm]| Self::within(&jacoco, &asm)).ok_or_else(|| {
            no_coverage("JaCoCo is missing").with_help(
                "run `mvn dependency:get -Dartifact=org.jacoco:jacoco-maven-plugin:0.8.14`, \
                 or name a folder with its jars and ASM's in JACOCO_JARS",
            )
        })
    }

    fn within(jacoco: &Path, asm: &Path) -> Option<Self> {
        let mut libraries = vec![newest(jacoco, "org.jacoco.core")?];
        for name in ["asm", "asm-commons", "asm-tree"] {
            libraries.push(newest(asm, name)?);
        }
        libraries.extend(newest(asm, "asm-analysis"));
        Some(Self { agent: newest(jacoco, "org.jacoco.agent")?, libraries })
    }
}

/// The highest version of `NAME-VERSION.jar` under `folder`.
fn newest(folder: &Path, name: &str) -> Option<PathBuf> {
    let versions = WalkDir::new(folder).max_depth(4).into_iter().flatten().filter_map(|entry| {
        let version = entry.file_name().to_str()?.strip_prefix(name)?.strip_prefix('-')?.strip_suffix(".jar")?;
        let numbers = version.trim_end_matches("-runtime").split('.').map(|number| number.parse::<u64>().ok());
        Some((numbers.collect::<Option<Vec<_>>>()?, entry.into_path()))
    });
    versions.max().map(|(_, path)| path)
}
