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
    Ada "ada": "adb" | "ads",
    Assembly "assembly": "asm" | "s",
    Astro "astro": "astro",
    C "c": "c" | "h",
    Clojure "clojure": "clj" | "cljs" | "cljc",
    Cobol "cobol": "cbl" | "cob",
    Cpp "cpp": "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "ipp" | "cu",
    Crystal "crystal": "cr",
    CSharp "csharp": "cs",
    Dart "dart": "dart",
    Elixir "elixir": "ex" | "exs",
    Elm "elm": "elm",
    Erlang "erlang": "erl" | "hrl",
    Fortran "fortran": "f" | "f90" | "f95" | "f03" | "f08",
    FSharp "fsharp": "fs",
    GdScript "gdscript": "gd",
    Go "go": "go",
    Groovy "groovy": "groovy",
    Haskell "haskell": "hs",
    Haxe "haxe": "hx",
    Java "java": "java",
    JavaScript "javascript": "js" | "jsx" | "mjs" | "cjs",
    Julia "julia": "jl",
    Kotlin "kotlin": "kt",
    Lisp "lisp": "el" | "lisp" | "rkt",
    Lua "lua": "lua",
    Nim "nim": "nim",
    ObjectiveC "objective-c": "m" | "mm",
    OCaml "ocaml": "ml" | "mli",
    Pascal "pascal": "pas",
    Perl "perl": "pl" | "pm",
    Php "php": "php",
    PowerShell "powershell": "ps1" | "psm1",
    Python "python": "py" | "pyi" | "pyx",
    R "r": "r",
    Ruby "ruby": "rb" | "rake",
    Rust "rust": "rs",
    Scala "scala": "scala",
    Shell "shell": "sh" | "bash" | "zsh",
    Solidity "solidity": "sol",
    Sql "sql": "sql",
    Svelte "svelte": "svelte",
    Swift "swift": "swift",
    Tcl "tcl": "tcl",
    TypeScript "typescript": "ts" | "tsx" | "mts" | "cts",
    Verilog "verilog": "v" | "sv" | "svh",
    Vhdl "vhdl": "vhd" | "vhdl",
    VisualBasic "visual-basic": "vb",
    Vue "vue": "vue",
    Zig "zig": "zig",
}

impl Language {
    /// One language that stands for all those that import one another and are measured by the same tools.
    #[must_use]
    pub fn family(self) -> Self {
        match self {
            Self::TypeScript | Self::Vue | Self::Svelte | Self::Astro => Self::JavaScript,
            Self::Kotlin | Self::Scala | Self::Groovy => Self::Java,
            Self::Cpp | Self::ObjectiveC => Self::C,
            Self::FSharp | Self::VisualBasic => Self::CSharp,
            other => other,
        }
    }
}
