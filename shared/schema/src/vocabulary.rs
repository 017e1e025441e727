//! Closed lists of words, and those that more than one crate speaks.

/// Declares an enum whose variants are spelled the same in arguments, replies, schemas and columns.
#[macro_export]
macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$variant_doc])* $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            pub const WORDS: &[&str] = &[$($word),+];

            pub const fn as_str(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        const _: () = {
            use ::std::result::Result;
            use $crate::reexport::rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
            use $crate::reexport::{rusqlite, schemars, serde};

            impl ::std::str::FromStr for $name {
                type Err = String;
                fn from_str(word: &str) -> Result<Self, String> {
                    $crate::vocabulary::position(Self::WORDS, word).map(|at| Self::ALL[at])
                }
            }
            impl ::std::fmt::Display for $name {
                fn fmt(&self, f: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                    f.pad(self.as_str())
                }
            }
            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    serializer.serialize_str(self.as_str())
                }
            }
            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
                }
            }
            impl schemars::JsonSchema for $name {
                fn schema_name() -> ::std::borrow::Cow<'static, str> {
                    stringify!($name).into()
                }
                fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                    schemars::json_schema!({ "type": "string", "enum": Self::WORDS })
                }
            }
            impl ToSql for $name {
                fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
                    self.as_str().to_sql(assign)
                }
            }
            impl FromSql for $name {
                fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                    value.as_str()?.parse().map_err(|why: String| FromSqlError::Other(why.into()))
                }
            }
        };
    };
}

/// Where `word` stands among `words`, in any letter case, or what would have been accepted.
pub fn position(words: &[&str], word: &str) -> Result<usize, String> {
    let found = words.iter().position(|known| known.eq_ignore_ascii_case(word.trim()));
    found.ok_or_else(|| format!("{:?} is not one of {}", backchannel_text::clip(word, 40), words.join(", ")))
}

vocabulary! {
    /// What kind of thing a ledger entry says.
    #[derive(Default)]
    Channel {
        #[default]
        Signature = "signature", Need = "need", Idea = "idea", Divergence = "divergence", Dissent = "dissent",
        Conflict = "conflict", Confidence = "confidence", Unanswerable = "unanswerable", Pattern = "pattern",
        Checklist = "checklist", Load = "load", Taste = "taste",
    }
}

vocabulary! {
    /// What a later entry says about an earlier one.
    LinkKind { Retracts = "retracts", Amends = "amends", Resolves = "resolves" }
}

vocabulary! {
    /// What began a turn.
    TurnKind { Reply = "reply", Wakeup = "wakeup", Notification = "notification", Hook = "hook" }
}

vocabulary! {
    /// Who vouches for a turn or a binding.
    Source {
        /// The host told our hook.
        Hook = "hook",
        /// The model said so.
        Tool = "tool",
    }
}

vocabulary! {
    /// Whether a person began a turn.
    ByPerson { Yes = "yes", No = "no", Unknown = "unknown" }
}
