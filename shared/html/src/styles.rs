//! The CSS, with KaTeX's fonts inside it so that a page needs no other file.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::escape::put;

const OWN: &str = include_str!("../assets/markdown.css");
const KATEX: &str = include_str!("../assets/katex/katex.min.css");

struct Font {
    family: &'static str,
    face: &'static str,
    woff2: &'static [u8],
    /// Parts of the class names by which KaTeX selects it.
    signs: &'static [&'static str],
}

macro_rules! fonts {
    ($($family:literal $face:literal $signs:expr),+ $(,)?) => { &[$(Font {
        family: $family,
        face: $face,
        woff2: include_bytes!(concat!("../assets/katex/KaTeX_", $family, "-", $face, ".woff2")),
        signs: &$signs,
    }),+] };
}

const BOLD: [&str; 3] = ["mathbf", "textbf", "bold"];

const FONTS: &[Font] = fonts![
    "Main" "Regular" ["katex"],
    "Main" "Bold" BOLD,
    "Main" "Italic" ["mathit", "textit"],
    "Main" "BoldItalic" ["textit"],
    "Math" "Italic" ["mathnormal"],
    "Math" "BoldItalic" ["boldsymbol"],
    "AMS" "Regular" ["amsrm", "mathbb", "textbb"],
    "Caligraphic" "Regular" ["mathcal"],
    "Caligraphic" "Bold" ["mathcal"],
    "Fraktur" "Regular" ["frak"],
    "Fraktur" "Bold" ["boldfrak"],
    "SansSerif" "Regular" ["mathsf", "textsf"],
    "SansSerif" "Bold" ["textsf", "boldsf"],
    "SansSerif" "Italic" ["textsf", "itsf", "sfit"],
    "Script" "Regular" ["mathscr", "textscr"],
    "Size1" "Regular" ["size1", "small-op"],
    "Size2" "Regular" ["size2", "large-op"],
    "Size3" "Regular" ["delimsizing"],
    "Size4" "Regular" ["delimsizing"],
    "Typewriter" "Regular" ["mathtt", "texttt"],
];

/// The rules for all that this crate writes. Colours and faces are the custom properties of the console's `tokens.css`.
pub fn style_sheet() -> &'static str {
    static SHEET: LazyLock<String> = LazyLock::new(|| sheet(|_| true));
    &SHEET
}

/// As [`style_sheet`], with only the math fonts that `html` may use.
pub fn style_sheet_for(html: &str) -> String {
    if html.contains(r#"class="katex"#) { sheet(|sign| html.contains(sign)) } else { OWN.to_owned() }
}

fn sheet(is_used: impl Fn(&str) -> bool) -> String {
    let mut css = String::new();
    for Font { family, face, woff2, .. } in FONTS.iter().filter(|font| font.signs.iter().any(|sign| is_used(sign))) {
        let weight = if face.contains("Bold") { 700 } else { 400 };
        let style = if face.contains("Italic") { "italic" } else { "normal" };
        let url = data_url("font/woff2", woff2);
        put!(css, "@font-face{{font-family:KaTeX_{family};font-weight:{weight};font-style:{style};src:url({url})}}\n");
    }
    css + KATEX + OWN
}

pub fn data_url(media_type: &str, bytes: &[u8]) -> String {
    let mut url = format!("data:{media_type};base64,");
    BASE64_STANDARD.encode_string(bytes, &mut url);
    url
}
