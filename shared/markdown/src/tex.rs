//! KaTeX, with the settings that every surface shares.

use std::sync::LazyLock;

use katex::macros::MacroDefinition;
use katex::{KatexContext, Settings, StrictMode, StrictSetting};

const MOST_CHARACTERS: usize = 10_000;
/// Of a rule or a space.
const LARGEST_EMS: f64 = 50.0;
const DEFINING: [&str; 7] =
    ["\\def", "\\gdef", "\\edef", "\\xdef", "\\newcommand", "\\renewcommand", "\\providecommand"];

static KATEX: LazyLock<KatexContext> = LazyLock::new(KatexContext::default);

/// The formula as HTML, or KaTeX's complaint. Commands that link or load, such as `\href`, stay switched off.
pub fn typeset(tex: &str, display: bool) -> Result<String, String> {
    if backchannel_text::exceeds(tex, MOST_CHARACTERS) {
        return Err(format!("Over {MOST_CHARACTERS} characters: split it up."));
    }
    let mut settings = Settings {
        display_mode: display,
        strict: StrictSetting::Mode(StrictMode::Ignore),
        max_size: LARGEST_EMS,
        ..Settings::default()
    };
    // KaTeX counts expansions but not their size, and `\def\a#1{\a{#1#1}}` doubles at each.
    if DEFINING.iter().any(|command| tex.contains(command)) {
        if tex.contains('#') {
            return Err("A macro of your own cannot take arguments: write it out.".to_owned());
        }
        settings.max_expand = settings.max_expand.min(5 * MOST_CHARACTERS / tex.len());
    }
    // Writers escape `*` out of markdown habit.
    settings.macros.borrow_mut().insert("\\*".to_owned(), MacroDefinition::StaticStr("*"));
    katex::render_to_string(&KATEX, tex, &settings).map_err(|error| {
        // KaTeX goes on to quote the source with combining underlines, which the fallback shows more readably.
        let complaint = error.to_string();
        let complaint = complaint.trim_start_matches("KaTeX parse error: ");
        let place = complaint.find(" at position ").or_else(|| complaint.find(" at end of input"));
        let end = place.and_then(|place| Some(place + complaint[place..].find(':')?)).unwrap_or(complaint.len());
        complaint[..end].to_owned()
    })
}
