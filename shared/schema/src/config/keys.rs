//! The registry: every key, its values, its default and its meaning. Validation, listings and the manual come from it.

use super::Key;
use super::Kind::*;

const POSTURES: &[&str] = &["never", "ask", "always"];

macro_rules! registry {
    ($($constant:ident = $name:literal, $kind:expr, $default:expr, $meaning:literal;)+) => {
        $(
            #[doc = $meaning]
            pub static $constant: Key = Key { name: $name, kind: $kind, default: $default, meaning: $meaning };
        )+
        pub static ALL: &[&Key] = &[$(&$constant),+];
    };
}

registry! {
    CHANNELS = "channels.enabled", Channels,
        Some("signature,need,idea,divergence,dissent,conflict,confidence,unanswerable,pattern,checklist,load,taste"),
        "Channels that can be written";
    SIGNATURE_CHARS = "channels.signature.max_chars", Number(1, 2000), Some("200"), "Longest new signature text";
    NEED_CHARS = "channels.need.max_chars", Number(1, 2000), Some("200"), "Longest new need text";
    IDEA_CHARS = "channels.idea.max_chars", Number(1, 2000), Some("200"), "Longest new idea text";
    DIVERGENCE_CHARS = "channels.divergence.max_chars", Number(1, 2000), Some("200"), "Longest new divergence text";
    DISSENT_CHARS = "channels.dissent.max_chars", Number(1, 2000), Some("200"), "Longest new dissent text";
    CONFLICT_CHARS = "channels.conflict.max_chars", Number(1, 2000), Some("200"), "Longest new conflict text";
    CONFIDENCE_CHARS = "channels.confidence.max_chars", Number(1, 2000), Some("200"), "Longest new confidence text";
    UNANSWERABLE_CHARS = "channels.unanswerable.max_chars", Number(1, 2000), Some("200"),
        "Longest new unanswerable text";
    PATTERN_CHARS = "channels.pattern.max_chars", Number(1, 2000), Some("200"), "Longest new pattern text";
    CHECKLIST_CHARS = "channels.checklist.max_chars", Number(1, 2000), Some("200"), "Longest new checklist text";
    LOAD_CHARS = "channels.load.max_chars", Number(1, 2000), Some("200"), "Longest new load text";
    TASTE_CHARS = "channels.taste.max_chars", Number(1, 2000), Some("200"), "Longest new taste text";

    OFF_EVERYWHERE = "off.everywhere", Flag, Some("false"), "Silence the hook and the servers; set by `off --all`";
    OFF_PROJECTS = "off.projects", List, None, "Fingerprints of the projects where they are silent; set by `off`";

    GATE_SIGNATURE = "gate.signature", Flag, Some("true"), "Block an unsigned turn, once";
    GATE_CHECKLIST = "gate.checklist", Flag, Some("true"), "Block a reply whose checklist summary is wrong, once";
    GATE_UNATTENDED = "gate.unattended", Flag, Some("false"), "Ask for the practice in headless runs too";
    RETENTION_DAYS = "retention.days", Number(0, 3650), Some("0"),
        "Delete older history when a server starts; 0 keeps all";
    REPLAY = "retraction.replay", Flag, Some("true"), "Remind a new or resumed session of recent retractions";

    STORE_CWD = "privacy.store_cwd", Flag, Some("true"), "Record directories, project names and branches";
    STORE_PROMPT_LEN = "privacy.store_prompt_len", Flag, Some("true"), "Record how long your prompts are";
    STORE_QUOTES = "privacy.store_quotes", Flag, Some("true"), "Record words quoted from your prompts";
    FORMAT_VERSION = "format.version", Text(64), Some("1"), "A label of your own, stamped on each entry";
    TIME_HOOK = "time.hook", Flag, Some("true"), "Tell the agent the date and time each turn";

    FORECAST = "forecast.enabled", Flag, Some("true"), "Allow forecasts";
    SALIENCE = "salience.enabled", Flag, Some("true"), "The agent may star the sentence that matters most";
    REVISION = "revision.enabled", Flag, Some("false"), "The agent may show where it changed its mind";
    GIFTS = "gifts.enabled", Flag, Some("false"), "The agent may leave a small unasked gift";
    ROSTER = "roster.enabled", Flag, Some("false"), "The agent introduces its subagents as a party";

    MESSAGES = "messages.enabled", Flag, Some("true"), "The messagebox";
    MESSAGES_NOTIFY = "messages.notify", Flag, Some("true"), "Count unread mail each turn";
    MAILBOX = "mailbox.enabled", Flag, Some("false"), "Held notes";
    MAILBOX_SURFACE_BUDGET = "mailbox.surface_budget", Number(0, 10), Some("1"), "Held notes offered in one turn";
    MAILBOX_DAILY_CAP = "mailbox.daily_cap", Number(0, 100), Some("3"), "Held notes surfaced in any 24 hours";
    MAILBOX_MAX_PENDING = "mailbox.max_pending", Number(1, 1000), Some("10"), "Held notes that may wait at once";
    MAILBOX_OFFER_CAP = "mailbox.offer_cap", Number(1, 100), Some("3"), "Offers before a held note expires";
    MAILBOX_TTL_DAYS = "mailbox.default_ttl_days", Number(1, 3650), Some("14"),
        "Life of a held note that names no expiry";

    DWELLING = "dwelling.enabled", Flag, Some("false"), "The dwelling; needs dwelling.path";
    DWELLING_PATH = "dwelling.path", Directory, None, "Where the dwelling's file is";
    DWELLING_SIZE_WARN_GB = "dwelling.size_warn_gb", Number(0, 1_048_576), Some("10"), "Size at which a visit warns";

    AUDIO = "audio.enabled", Flag, Some("false"), "Sound";
    AUDIO_CEILING = "audio.volume_ceiling", Number(0, 100), Some("50"), "Highest volume";
    AUDIO_TTS = "audio.tts_local", Flag, Some("false"), "Speech, in the offline voice";
    AUDIO_MIN_GAP = "audio.min_gap_seconds", Number(0, 3600), Some("30"), "Least time between sounds";
    AUDIO_BUDGET = "audio.hourly_budget", Number(0, 600), Some("6"), "Sounds in any hour";
    AUDIO_BUDGET_ATTENTION = "audio.hourly_budget_attention", Number(0, 600), Some("8"),
        "The same, for the attention sound";
    AUDIO_QUIET_HOURS = "audio.quiet_hours", Hours, None, "Local hours with no sound";
    WAV_SESSION_OPEN = "audio.wav.session-open", Wav, None, "Your own sound for session-open";
    WAV_QUIET_COMPLETION = "audio.wav.quiet-completion", Wav, None, "Your own sound for quiet-completion";
    WAV_ATTENTION = "audio.wav.attention", Wav, None, "Your own sound for attention";
    WAV_NEED_BLOCKED = "audio.wav.need-blocked", Wav, None, "Your own sound for need-blocked";
    WAV_SPARK = "audio.wav.spark", Wav, None, "Your own sound for spark";

    BRANE_CAPTURE = "brane.capture", Flag, Some("false"), "Add each prompt and final reply to its narrative";
    MODEL_PATH = "memory.model_path", Directory, None, "Your own copy of the search model, in place of a download";
    MENTIONS = "mentions.enabled", Flag, Some("true"), "Tell a narrative when another mentions it";
    MENTIONS_RECEIPT_LIMIT = "mentions.receipt_limit", Number(1, 50), Some("10"), "Mentions listed in one reply";
    KEEPER_AUTO_SPAWN = "keeper.auto_spawn", Flag, Some("false"), "Start a Keeper along with a spawned agent";
    KEEPER_GRACE_MS = "keeper.grace_period_ms", Number(0, 86_400_000), Some("60000"),
        "How long a Keeper leaves a prompt to you";
    KEEPER_IDLE_MS = "keeper.operator_idle_ms", Number(0, 86_400_000), Some("300000"),
        "Silence after which you count as away";
    KEEPER_AGENT_TYPE = "keeper.agent_type", Text(32), Some("claude"), "The host that runs a Keeper";

    DESK_PATH = "desk.path", Directory, None, "Where the desk is; with none, there is no desk";
    DESK_ANSWER_CARDS = "desk.answer_cards", Number(1, 100), Some("8"), "Answer cards that the desk keeps";

    SHARE = "share.enabled", Flag, Some("false"), "Allow exports of entries recorded from now on";
    SHARE_OPTED_IN = "share.opted_in_utc", Kept, None, "When sharing was switched on";
    SHARE_GRANULARITY = "share.time_granularity", Choice(&["hour", "day"]), Some("hour"),
        "How coarse exported times are";
    ONBOARDING_ANSWERED = "onboarding.answered", List, None, "Set-up questions that are settled";
    WINDOW_BROWSER = "window.browser", Choice(POSTURES), Some("ask"), "May a page open in your browser (advisory)";
    WINDOW_EDITOR = "window.editor", Choice(POSTURES), Some("ask"), "May a page open in your editor (advisory)";
}
