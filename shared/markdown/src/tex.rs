//! KaTeX, with the settings that every surface shares.

use std::sync::LazyLock;

use katex::macros::MacroDefinition;
use katex::{KatexContext, Settings, StrictMode, StrictSetting};

static KATEX: LazyLock<KatexContext> = LazyLock::new(KatexContext::default);

/// The formula as HTML, or KaTeX's complaint. Commands that link or load, such as `\href`, stay switched off.
pub(crate) fn render(tex: &str, display: bool) -> Result<String, String> {
    let settings =
        Settings { display_mode: display, strict: StrictSetting::Mode(StrictMode::Ignore), ..Settings::default() };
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
