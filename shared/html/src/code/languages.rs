//! What the scanner needs to know of each language.

use std::collections::HashMap;
use std::sync::OnceLock;

use self::Trait::*;
use super::scanner::Token;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trait {
    /// Keywords are in any letter case.
    AnyCase,
    /// A capital starts a type.
    Capitals,
    /// `\name`.
    Commands,
    /// A name may hold `-`.
    Dashes,
    /// `# Heading`.
    Headings,
    /// `key: value`.
    Keys,
    /// `'a` is no string, and `r#"…"#` is one.
    Lifetimes,
    /// `"…"` may span lines.
    LongStrings,
    /// Lines that start with `+` or `-`.
    Patch,
    /// Words, numbers and quotes mean nothing outside a tag.
    Prose,
    /// `[section]` and `key = value`.
    Sections,
    /// A line starts with a command.
    Shell,
    /// `$name`.
    Sigils,
    /// `<tag attribute>`.
    Tags,
}

pub(super) struct Language {
    /// Tags of fences, extensions and file names.
    names: &'static str,
    pub line_comments: &'static [&'static str],
    pub block_comment: Option<(&'static str, &'static str)>,
    pub quotes: &'static str,
    traits: u16,
    keywords: &'static str,
    types: &'static str,
    reserved: OnceLock<HashMap<&'static str, Token>>,
}

const CONSTANTS: &str = "true false null nil True False None NULL nullptr undefined NaN";

impl Language {
    pub fn named(name: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.names.split(' ').any(|known| known == name))
    }

    pub fn has(&self, sought: Trait) -> bool {
        self.traits & (1 << sought as u16) != 0
    }

    pub fn reserved(&self, word: &str) -> Option<Token> {
        let reserved = self.reserved.get_or_init(|| {
            let lists = [(CONSTANTS, Token::Constant), (self.types, Token::Type), (self.keywords, Token::Keyword)];
            lists
                .into_iter()
                .flat_map(|(words, token)| words.split_whitespace().map(move |word| (word, token)))
                .collect()
        });
        if self.has(AnyCase) { reserved.get(word.to_ascii_lowercase().as_str()) } else { reserved.get(word) }.copied()
    }

    const fn new(names: &'static str, line_comments: &'static [&'static str], traits: &[Trait]) -> Self {
        let (mut bits, mut at) = (0, 0);
        while at < traits.len() {
            bits |= 1 << traits[at] as u16;
            at += 1;
        }
        Self {
            names,
            line_comments,
            block_comment: None,
            quotes: "\"'",
            traits: bits,
            keywords: "",
            types: "",
            reserved: OnceLock::new(),
        }
    }

    /// With the comments of C.
    const fn curly(names: &'static str, traits: &[Trait]) -> Self {
        Self::new(names, &["//"], traits).comments("/*", "*/")
    }

    const fn comments(mut self, open: &'static str, close: &'static str) -> Self {
        self.block_comment = Some((open, close));
        self
    }

    const fn quotes(mut self, quotes: &'static str) -> Self {
        self.quotes = quotes;
        self
    }

    const fn keywords(mut self, keywords: &'static str) -> Self {
        self.keywords = keywords;
        self
    }

    const fn types(mut self, types: &'static str) -> Self {
        self.types = types;
        self
    }
}

const C_TYPES: &str =
    "bool boolean byte char decimal double float int long object short signed size_t string uint unsigned void";

static LANGUAGES: [Language; 32] = [
    Language::curly("rust rs", &[Capitals, Lifetimes, LongStrings])
        .keywords(
            "as async await break const continue crate dyn else enum extern fn for if impl in let loop match mod
             move mut pub ref return self static struct super trait type unsafe use where while",
        )
        .types("bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize"),
    Language::curly("javascript js jsx mjs cjs typescript ts tsx mts cts", &[Capitals])
        .quotes("\"'`")
        .keywords(
            "abstract as async await break case catch class const continue declare default delete do else enum
             export extends finally for from function if implements import in instanceof interface keyof let
             namespace new of private protected public readonly return satisfies static super switch this throw
             try type typeof var while yield",
        )
        .types("any bigint boolean never number string symbol unknown void"),
    Language::new("python py python3 pyi starlark bzl", &["#"], &[Capitals])
        .keywords(
            "and as assert async await break case class continue def del elif else except finally for from global
             if import in is lambda match nonlocal not or pass raise return self try while with yield",
        )
        .types("bool bytes dict float int list set str tuple"),
    Language::curly("go golang", &[])
        .quotes("\"'`")
        .keywords(
            "break case chan const continue default defer else fallthrough for func go goto if import interface
             map package range return select struct switch type var",
        )
        .types(
            "any bool byte error float32 float64 int int8 int16 int32 int64 rune string uint uint8 uint16 uint32
             uint64",
        ),
    Language::curly("c h cpp c++ cc cxx hpp hh cuda cu objc glsl", &[Capitals])
        .keywords(
            "auto break case catch class const constexpr continue default delete do else enum explicit extern for
             friend goto if inline namespace new noexcept operator override private protected public return
             sizeof static struct switch template this throw try typedef typename union using virtual volatile
             while",
        )
        .types(C_TYPES),
    Language::curly("java csharp cs c# dart groovy gradle", &[Capitals])
        .keywords(
            "abstract as async await base break case catch class const continue default do else enum extends
             final finally for foreach if implements import in instanceof interface internal is namespace new out
             override package private protected public readonly record ref return sealed static struct super
             switch synchronized this throw throws try using var virtual while yield",
        )
        .types(C_TYPES),
    Language::curly("kotlin kt kts scala", &[Capitals]).keywords(
        "as break case catch class companion continue data def do else enum extends finally for fun given if
             import in interface internal is match new object open override package private protected return
             sealed super suspend this throw trait try val var when while with yield",
    ),
    Language::curly("swift", &[Capitals]).keywords(
        "actor as async await break case catch class continue default defer do else enum extension for func
             guard if import in init let private protocol public return self some static struct switch throw
             throws try var where while",
    ),
    Language::curly("zig", &[Capitals])
        .keywords(
            "and break catch comptime const continue defer else enum errdefer error fn for if inline or orelse
             pub return struct switch test try union var while",
        )
        .types("bool f32 f64 i32 i64 type u8 u16 u32 u64 usize void"),
    Language::curly("php", &[Capitals, Sigils, LongStrings]).keywords(
        "as break case catch class const continue echo else elseif extends fn for foreach function if
             implements interface match namespace new private protected public return static switch throw trait
             try use while",
    ),
    Language::curly("protobuf proto", &[Capitals])
        .keywords(
            "enum import map message oneof option optional package repeated reserved returns rpc service stream
             syntax",
        )
        .types("bool bytes double float int32 int64 string uint32 uint64"),
    Language::new("ruby rb gemfile rakefile", &["#"], &[Capitals, Sigils]).keywords(
        "and begin break case class def do else elsif end ensure for if in module next not or raise require
             rescue return self super then unless until when while yield",
    ),
    Language::new("elixir ex exs", &["#"], &[Capitals]).keywords(
        "alias case cond def defmacro defmodule defp defstruct do else end fn for if import receive require
             use when with",
    ),
    Language::new("perl pl pm", &["#"], &[Sigils])
        .keywords("else elsif for foreach if last local my next our package return sub unless until use while"),
    Language::new("r julia jl", &["#"], &[]).keywords(
        "FALSE NA TRUE begin break else elseif end for function if in module next repeat return struct using
             while",
    ),
    Language::new("lua", &["--"], &[])
        .comments("--[[", "]]")
        .keywords("and break do else elseif end for function if in local not or repeat return then until while"),
    Language::new("haskell hs elm", &["--"], &[Capitals])
        .comments("{-", "-}")
        .quotes("\"")
        .keywords("case class data deriving do else if import in instance let module newtype of then type where"),
    Language::new("lisp clojure clj scheme scm elisp el", &[";"], &[Dashes])
        .quotes("\"")
        .keywords("cond def define defmacro defn defun do fn if lambda let loop ns when"),
    Language::new(
        "bash sh shell zsh fish console shell-session bashrc zshrc makefile make mk",
        &["#"],
        &[Dashes, Shell, Sigils, LongStrings],
    )
    .keywords("case do done elif else esac exit export fi for function if in local return then until while"),
    Language::new("powershell ps1 pwsh", &["#"], &[AnyCase, Dashes, Shell, Sigils])
        .comments("<#", "#>")
        .keywords("catch else elseif finally for foreach function if in param return switch throw try while"),
    Language::new("dockerfile docker containerfile", &["#"], &[Dashes, Sigils])
        .keywords("ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL RUN SHELL USER VOLUME WORKDIR"),
    Language::new("sql sqlite postgres postgresql psql mysql", &["--"], &[AnyCase])
        .comments("/*", "*/")
        .keywords(
            "add all alter and as asc begin between by case check column commit conflict constraint create cross
             default delete desc distinct do drop else end exists explain foreign from group having if in index
             inner insert into is join key left like limit not offset on or order outer over partition pragma
             primary references returning right rollback select set table then trigger union unique update using
             values view when where with",
        )
        .types("bigint blob boolean date int integer jsonb numeric real serial text timestamp uuid varchar"),
    Language::curly("json jsonc json5 jsonl ndjson ipynb", &[Keys]),
    Language::new("yaml yml", &["#"], &[Dashes, Keys]),
    Language::new("toml ini cfg conf env properties editorconfig gitconfig", &["#"], &[Dashes, Sections]),
    Language::new("hcl terraform tf nix graphql gql", &["#", "//"], &[Dashes, Keys]).quotes("\"").keywords(
        "data else enum fragment if import in inherit input let locals module mutation output provider query
             resource then type variable with",
    ),
    Language::new("css scss less", &[], &[Dashes, Keys]).comments("/*", "*/"),
    Language::new("html htm xml svg xhtml vue svelte plist", &[], &[Dashes, Prose, Tags]).comments("<!--", "-->"),
    Language::new("markdown md mdx", &[], &[Headings, Prose]).comments("<!--", "-->"),
    Language::new("latex tex math", &["%"], &[Commands, Prose]),
    Language::new("mermaid mmd", &["%%"], &[]).quotes("\"").keywords(
        "alt class classDef classDiagram direction else end erDiagram flowchart gantt graph linkStyle loop
             participant pie section sequenceDiagram stateDiagram style subgraph title",
    ),
    Language::new("diff patch", &[], &[Patch]),
];
