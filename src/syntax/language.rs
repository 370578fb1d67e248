//! Programming languages, by file extension.

macro_rules! languages {
    ($($variant:ident $name:literal: $($extension:literal)|+,)+) => {
        /// A programming language. Markup, data and configuration have none.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Language { $(#[doc = $name] $variant,)+ }

        impl Language {
            /// Every language.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// The name that policies and JSON use.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }

            /// The language of the file at `path`.
            pub fn of(path: &str) -> Option<Self> {
                match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
                    $($($extension)|+ => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}

languages! {
    C "c": "c" | "h",
    Clojure "clojure": "clj" | "cljs" | "cljc",
    Cpp "cpp": "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "ipp" | "cu",
    CSharp "csharp": "cs",
    Dart "dart": "dart",
    Elixir "elixir": "ex" | "exs",
    Erlang "erlang": "erl" | "hrl",
    FSharp "fsharp": "fs",
    Go "go": "go",
    Groovy "groovy": "groovy",
    Haskell "haskell": "hs",
    Java "java": "java",
    JavaScript "javascript": "js" | "jsx" | "mjs" | "cjs",
    Julia "julia": "jl",
    Kotlin "kotlin": "kt",
    Lua "lua": "lua",
    ObjectiveC "objective-c": "m" | "mm",
    OCaml "ocaml": "ml" | "mli",
    Perl "perl": "pl" | "pm",
    Php "php": "php",
    PowerShell "powershell": "ps1" | "psm1",
    Python "python": "py" | "pyi" | "pyx",
    R "r": "r",
    Ruby "ruby": "rb" | "rake",
    Rust "rust": "rs",
    Scala "scala": "scala",
    Shell "shell": "sh" | "bash" | "zsh",
    Sql "sql": "sql",
    Svelte "svelte": "svelte",
    Swift "swift": "swift",
    TypeScript "typescript": "ts" | "tsx" | "mts" | "cts",
    Vue "vue": "vue",
    Zig "zig": "zig",
}
