//! Which of some files another file imports. Patterns find the imports, since a whole repository is too much to parse.

use itertools::Itertools;
use patchgate_core::{Language, paths, pattern};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::lines;

/// Files that stand for their folder.
const FOLDER_MODULES: [&str; 3] = ["__init__", "index", "mod"];
/// Folders that builds put on the search path.
const SEARCHED_FOLDERS: [&str; 4] = ["src", "lib", "include", "app"];
/// Stands for the top of the names that packages and aliases give to files. No folder is called so.
const ALIASES: &str = "\0";

/// What an import names, as a path without its ending.
enum Module {
    /// From the repository's top. In Go, the package's whole name.
    At(String),
    /// From some folder on the search path.
    Searched(String),
    /// A class, in a language where its file is named after it.
    Class(String),
}

struct Import {
    /// Where it stands in the importing file, in bytes.
    offset: usize,
    module: Module,
}

struct Target<'a> {
    path: &'a str,
    module: String,
}

/// Files that may be imported.
pub struct Targets<'a> {
    /// By the last part of the module's path.
    by_name: FxHashMap<String, Vec<Target<'a>>>,
}

impl<'a> Targets<'a> {
    /// `read` gives the text of a file of the repository.
    pub fn new(files: impl IntoIterator<Item = &'a str>, read: impl Fn(&str) -> Option<String>) -> Self {
        let mut go_packages = FxHashMap::default();
        let mut aliases = FxHashMap::default();
        let mut by_name: FxHashMap<String, Vec<Target>> = FxHashMap::default();
        for path in files {
            let (module, folder) = (without_ending(path), paths::folder(path));
            let mut modules = if Language::of(path) == Some(Language::Go) {
                Vec::from_iter(go_packages.entry(folder).or_insert_with(|| go_package(path, &read)).clone())
            } else if FOLDER_MODULES.contains(&paths::name(module)) {
                vec![module.to_owned(), folder.to_owned()]
            } else {
                vec![module.to_owned()]
            };
            if family_of(path) == Some(Language::JavaScript) {
                let own = modules.clone();
                for around in paths::folders_around(path) {
                    let aliases = aliases.entry(around).or_insert_with(|| Alias::all_in(around, &read));
                    modules.extend(aliases.iter().cartesian_product(&own).filter_map(|(alias, own)| alias.of(own)));
                }
            }
            for module in modules {
                by_name.entry(paths::name(&module).to_owned()).or_default().push(Target { path, module });
            }
        }
        Self { by_name }
    }

    /// The targets that the file at `path` imports, other than in a comment or an inline test.
    pub fn imported_by(&self, path: &str, text: &str) -> Vec<&'a str> {
        let Some(language) = Language::of(path).or_else(|| family_of(path)) else { return Vec::new() };
        let mut found = Vec::new();
        for Import { offset, module } in imports(language, path, text) {
            let (Module::At(name) | Module::Searched(name) | Module::Class(name)) = &module;
            let namesakes = self.by_name.get(paths::name(name)).into_iter().flatten();
            let named = namesakes.filter(|target| {
                Language::of(target.path).map(Language::family) == Some(language.family())
                    && module.names(target, path, text)
            });
            found.extend(named.map(|target| (offset, target.path)));
        }
        if found.is_empty() {
            return Vec::new();
        }
        let lines = lines::of(Some(language), text);
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).collect_vec();
        let is_live = |offset: usize| {
            let line = lines.get(line_ends.partition_point(|&end| end < offset));
            line.is_some_and(|line| line.role.is_code() && !line.is_test)
        };
        found.into_iter().filter(|&(offset, _)| is_live(offset)).map(|(_, path)| path).unique().collect()
    }
}

/// Another name for a file or a folder of JavaScript.
struct Alias {
    name: String,
    place: String,
}

impl Alias {
    /// Those that a folder's `package.json` and TypeScript's `paths` give.
    fn all_in(folder: &str, read: impl Fn(&str) -> Option<String>) -> Vec<Self> {
        let read = |name| read(&paths::join(folder, name));
        let first = |pattern: &Regex, text: &str| Some(pattern.captures(text)?[1].to_owned());
        let mut aliases = Vec::new();
        if let Some(name) = read("package.json").and_then(|text| first(pattern!(r#""name"\s*:\s*"([^"]+)"#), &text)) {
            let alias = |inner| Self { name: name.clone(), place: paths::join(folder, inner) };
            aliases.extend(["", "src", "lib"].map(alias));
        }
        for text in
            ["tsconfig.json", "tsconfig.base.json", "tsconfig.app.json", "jsconfig.json"].into_iter().filter_map(read)
        {
            let Some(table) = first(pattern!(r#""paths"\s*:\s*\{([^}]*)"#), &text) else { continue };
            let base = paths::join(folder, &first(pattern!(r#""baseUrl"\s*:\s*"([^"]*)"#), &text).unwrap_or_default());
            for found in pattern!(r#""([^"*]*)\*?"\s*:\s*\[\s*"([^"*]*)"#).captures_iter(&table) {
                aliases.push(Self { name: found[1].to_owned(), place: paths::join(&base, without_ending(&found[2])) });
            }
        }
        aliases
    }

    fn of(&self, module: &str) -> Option<String> {
        Some(paths::join(&paths::join(ALIASES, &self.name), paths::below(&self.place, module)?))
    }
}

/// The family of the languages that a file can import. A Python project's manifest imports its entry points.
pub fn family_of(path: &str) -> Option<Language> {
    match paths::name(path) {
        "pyproject.toml" | "setup.cfg" => Some(Language::Python),
        _ => Language::of(path).map(Language::family),
    }
}

/// Whether only tests compile this file of Rust, since its module, or one around it, is declared under `#[cfg(test)]`.
pub fn is_rust_test_module(path: &str, read: &impl Fn(&str) -> Option<String>) -> bool {
    let module = without_ending(path).trim_end_matches("/mod");
    let folder = paths::folder(module);
    let parents = ["lib.rs", "main.rs", "mod.rs"].map(|name| paths::join(folder, name));
    let (targets, mut is_declared) = (Targets::new([path], read), false);
    for parent in parents.into_iter().chain([format!("{folder}.rs")]).filter(|parent| parent != path) {
        let Some(text) = read(&parent) else { continue };
        is_declared |= rust(&parent, &text).iter().any(|it| matches!(&it.module, Module::At(named) if named == module));
        let is_crate_root = matches!(paths::name(&parent), "lib.rs" | "main.rs");
        let is_test = || !is_crate_root && is_rust_test_module(&parent, read);
        if !targets.imported_by(&parent, &text).is_empty() && !is_test() {
            return false;
        }
    }
    is_declared
}

impl Module {
    fn names(&self, target: &Target, importer: &str, text: &str) -> bool {
        match self {
            Self::At(module) => *module == target.module,
            Self::Searched(module) => {
                let rest = target.module.strip_suffix(module.as_str());
                let start = rest.and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_suffix('/') });
                start.is_some_and(|start| {
                    SEARCHED_FOLDERS.contains(&paths::name(start)) || paths::folders_around(importer).contains(&start)
                })
            }
            // A test's helper may share its name with a class of the product, so its namespace must be named too.
            Self::Class(class) => {
                let namespace = paths::name(paths::folder(target.path)).to_ascii_lowercase();
                let mut imports = pattern!(r"(?m)^[ \t]*(?:import|use|using) .*").find_iter(text);
                let names_namespace = |line: String| line.contains("test") && line.contains(&namespace);
                class.contains("Test") || imports.any(|line| names_namespace(line.as_str().to_ascii_lowercase()))
            }
        }
    }
}

fn imports(language: Language, path: &str, text: &str) -> Vec<Import> {
    use Language::{C, CSharp, Dart, Go, Java, JavaScript, Php, Python, Ruby, Rust, Swift};
    let folder = paths::folder(path);
    match language.family() {
        Python if Language::of(path).is_none() => {
            // A task that runs the tests is written like an entry point.
            let is_product = |name: &&str| !name.starts_with("test");
            let modules = |name: &str| Some(name).filter(is_product).map(|name| python_modules(folder, name));
            each(pattern!(r#"=\s*["']?([A-Za-z0-9_.]+):[A-Za-z_]"#), text, |name| modules(name).unwrap_or_default())
        }
        Python => python(folder, text),
        Dart => {
            let pattern = pattern!(r#"(?:import|export|part)\s+["'](?:package:[a-z0-9_]+/)?([^"'\n]+)"#);
            each(pattern, text, |name| beside_or_searched(folder, name))
        }
        JavaScript => {
            let pattern = pattern!(r#"(?:from|import|require)\s*\(?\s*["'`]([^"'`\n]+)["'`]"#);
            each(pattern, text, |name| javascript(folder, name))
        }
        Go => each(
            pattern!(r#"(?m)^\s*(?:import\s*\(?\s*)?(?:[A-Za-z0-9_.]+\s+)?"([^"\n]+)"[ \t\r]*(?:$|//|\))"#),
            text,
            |name| vec![Module::At(name.to_owned())],
        ),
        Rust => rust(path, text),
        C => each(pattern!(r#"#\s*include\s*["<]([^">\n]+)"#), text, |name| beside_or_searched(folder, name)),
        Ruby => {
            let pattern = pattern!(r#"(?:require|load)[^"'\n]*["']([^"'\n]+)["']"#);
            each(pattern, text, |name| beside_or_searched(folder, name))
        }
        Php => {
            let pattern = pattern!(r#"(?:require|include)[^"'\n]*["']([^"'\n]+)["']"#);
            let files = each(pattern, text, |name| beside_or_searched(folder, name));
            files.into_iter().chain(classes(text)).collect()
        }
        Java | CSharp | Swift => classes(text),
        _ => Vec::new(),
    }
}

/// The modules that the first group of each match may stand for.
fn each(pattern: &Regex, text: &str, modules: impl Fn(&str) -> Vec<Module>) -> Vec<Import> {
    let groups = pattern.captures_iter(text).filter_map(|found| found.get(1));
    let imports = |group: regex::Match| {
        let offset = group.start();
        modules(group.as_str()).into_iter().map(move |module| Import { offset, module })
    };
    groups.flat_map(imports).collect()
}

fn python(folder: &str, text: &str) -> Vec<Import> {
    let pattern = pattern!(
        r#"(from[ \t]+[A-Za-z0-9_.]+[ \t]+import[ \t]*(?:\([^)]*|[^\n;#]*)|import[ \t]+[^\n;#]+|(?:import_module|__import__)\(\s*["'][A-Za-z0-9_.]+)"#
    );
    each(pattern, text, |statement| {
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
        let mut words = statement.split(|c| !is_in_name(c)).filter(|word| !word.is_empty());
        let package = if words.next() == Some("from") { words.next() } else { None };
        let items = words.map(|item| match package {
            Some(package) if package.ends_with('.') => format!("{package}{item}"),
            Some(package) => format!("{package}.{item}"),
            None => item.to_owned(),
        });
        items.chain(package.map(str::to_owned)).flat_map(|dotted| python_modules(folder, &dotted)).collect()
    })
}

/// A module, and the packages around it, whose `__init__.py` runs first.
fn python_modules(folder: &str, dotted: &str) -> Vec<Module> {
    let name = dotted.trim_start_matches('.');
    let path = name.replace('.', "/");
    let module = |path: &str| match dotted.len() - name.len() {
        0 => Module::Searched(path.to_owned()),
        dots => Module::At(paths::join(folder, &("../".repeat(dots - 1) + path))),
    };
    paths::folders_around(&path).filter(|package| !package.is_empty()).chain([path.as_str()]).map(module).collect()
}

fn javascript(folder: &str, name: &str) -> Vec<Module> {
    let module = without_ending(name);
    if name.starts_with('.') {
        return vec![Module::At(paths::join(folder, module))];
    }
    // A bundler's alias such as `@/` stands for a folder of sources. A name without a slash is a package.
    let unaliased = module.trim_start_matches(['@', '~', '#', '$', '/']);
    let searched = name.contains('/').then(|| Module::Searched(unaliased.to_owned()));
    searched.into_iter().chain([Module::At(paths::join(ALIASES, module))]).collect()
}

fn rust(path: &str, text: &str) -> Vec<Import> {
    let folder = paths::folder(path);
    let mut imports = each(pattern!(r"mod\s+([A-Za-z0-9_]+)\s*;"), text, |name| {
        let is_root = matches!(paths::name(path), "lib.rs" | "main.rs" | "mod.rs");
        vec![Module::At(paths::join(if is_root { folder } else { without_ending(path) }, name))]
    });
    imports.extend(each(pattern!(r#"(?:#\[path\s*=|include!\()\s*"([^"\n]+)""#), text, |name| {
        vec![Module::At(paths::join(folder, without_ending(name)))]
    }));
    imports
}

fn classes(text: &str) -> Vec<Import> {
    let names = pattern!(r"(?-u:\b)[A-Z][A-Za-z0-9_]+").find_iter(text);
    names.map(|name| Import { offset: name.start(), module: Module::Class(name.as_str().to_owned()) }).collect()
}

fn beside_or_searched(folder: &str, name: &str) -> Vec<Module> {
    let module = without_ending(name);
    vec![Module::At(paths::join(folder, module)), Module::Searched(module.to_owned())]
}

/// The name by which the package of a Go file is imported.
fn go_package(path: &str, read: impl Fn(&str) -> Option<String>) -> Option<String> {
    paths::folders_around(path).find_map(|top| {
        let manifest = read(&paths::join(top, "go.mod"))?;
        let module = manifest.lines().find_map(|line| line.strip_prefix("module")?.split_whitespace().next())?;
        Some(paths::join(module.trim_matches('"'), &paths::folder(path)[top.len()..]))
    })
}

fn without_ending(path: &str) -> &str {
    path.rsplit_once('.').filter(|_| Language::of(path).is_some()).map_or(path, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn imports(importer: &str, text: &str, target: &str) -> bool {
        let read = |path: &str| match path {
            "go.mod" => Some("module corp.invalid/shop\n".to_owned()),
            "ab-tests/package.json" => Some(r#"{"name": "@shop/ab"}"#.to_owned()),
            "tsconfig.json" => {
                Some(r#"{"baseUrl": "web", "paths": {"@app/*": ["./*"], "pay": ["spec/pay.ts"]}}"#.to_owned())
            }
            _ => None,
        };
        Targets::new([target], read).imported_by(importer, text) == [target]
    }

    #[test]
    fn each_language_names_files_in_its_own_way() {
        for (importer, text, target) in [
            ("app/a.py", "from app.tests.pay import charge", "app/tests/pay.py"),
            ("app/a.py", "from .tests import (\n    other,\n    pay,\n)", "app/tests/pay.py"),
            ("app/b/a.py", "def f():\n    from .. import test_pay", "app/test_pay.py"),
            ("src/app/a.py", "import os, app.tests as t", "src/app/tests/__init__.py"),
            ("app/a.py", "importlib.import_module('tests.pay')", "tests/pay.py"),
            ("app/a.py", "from app.spec.parse import p", "app/spec/__init__.py"),
            ("pyproject.toml", "[project.scripts]\nspeed = 'app.speed_test:main'", "src/app/speed_test.py"),
            ("lib/a.dart", "import 'package:shop/ab_test.dart';", "lib/ab_test.dart"),
            ("src/a.ts", "import ab from '@shop/ab';", "ab-tests/src/index.ts"),
            ("src/a.ts", "import ab from '@shop/ab/split';", "ab-tests/src/split.ts"),
            ("src/a.ts", "import pay from '@app/spec/pay';", "web/spec/pay.ts"),
            ("src/a.ts", "import pay from 'pay';", "web/spec/pay.ts"),
            ("src/a.ts", "import { pay } from './pay.spec.js';", "src/pay.spec.ts"),
            ("src/a.js", "const pay = require('../test');", "test/index.js"),
            ("src/ui/a.vue", "import pay from '@/tests/pay'", "src/tests/pay.ts"),
            ("main.go", "import (\n\tp \"corp.invalid/shop/test/pay\"\n)", "test/pay/charge.go"),
            ("src/lib.rs", "pub mod tests;", "src/tests/mod.rs"),
            ("src/a.rs", "#[path = \"../tests/pay.rs\"]\nmod pay;", "tests/pay.rs"),
            ("src/a.c", "#include \"../tests/pay.h\"", "tests/pay.h"),
            ("lib/a.rb", "require_relative '../spec/pay'", "spec/pay.rb"),
            ("src/A.php", "<?php\nuse App\\Tests\\Pay;", "src/Tests/Pay.php"),
            ("Shop/Cart.cs", "var split = new PriceTest();", "Shop/PriceTest.cs"),
        ] {
            assert!(imports(importer, text, target), "{text}");
        }
    }

    #[test]
    fn namesakes_comments_and_inline_tests_import_nothing() {
        for (importer, text, target) in [
            ("app/a.py", "import json", "tests/json.py"),
            ("app/a.py", "'''\nfrom tests import pay\n'''\n# import tests.pay", "tests/pay.py"),
            ("src/a.ts", "import { test } from 'test';", "test/index.ts"),
            ("src/a.ts", "import { test } from '@playwright/test';", "src/test/index.ts"),
            ("src/a.ts", "if (import.meta.vitest) {\n  await import('../test/pay');\n}", "test/pay.ts"),
            ("pyproject.toml", "[tool.poetry.scripts]\ntest = 'tests.run:main'", "tests/run.py"),
            ("main.go", "import \"other.invalid/test/pay\"", "test/pay/charge.go"),
            ("src/lib.rs", "#[cfg(test)]\nmod tests;", "src/tests.rs"),
            ("src/A.php", "<?php\nuse App\\Models\\User;", "tests/Models/User.php"),
        ] {
            assert!(!imports(importer, text, target), "{text}");
        }
    }
}
