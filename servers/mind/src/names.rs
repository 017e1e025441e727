//! Turning what agents and people type into file names, cells and values.

use backchannel_schema::{Problems, Result, refuse};
use backchannel_search::is_stopword;
use backchannel_text::{clip, one_line};

use crate::Mind;

pub const DOMAINS: &str = "knowledge/domains";
pub const STACK: &str = "knowledge/stack";
/// For what names no domain.
pub const GENERAL: &str = "general";

const LONGEST_SLUG: usize = 48;
const MOST_DOMAINS: usize = 20;

/// Lower-case words joined by hyphens: one harmless file name on every system. It is empty if `text` has no word.
pub fn slug(text: &str) -> String {
    let mut slug = String::new();
    // Without `+` and `#`, C, C++ and C# would share a name.
    let words = text.split(|c: char| !c.is_alphanumeric() && !"+#".contains(c));
    for word in words.filter(|word| word.contains(char::is_alphanumeric)).map(str::to_lowercase) {
        if slug.is_empty() {
            slug.push_str(&word[..word.floor_char_boundary(LONGEST_SLUG)]);
        } else if slug.len() + word.len() < LONGEST_SLUG {
            slug.extend(["-", &word]);
        } else {
            break;
        }
    }
    // Windows takes these for devices, and a repository that holds one can't be checked out there.
    let numbered = slug.len() == 4 && slug.ends_with(|c: char| c.is_ascii_digit());
    if ["con", "prn", "aux", "nul"].contains(&&*slug)
        || (numbered && ["com", "lpt"].iter().any(|s| slug.starts_with(s)))
    {
        slug.push_str("-1");
    }
    slug
}

/// A name for a task, from the first few words of its goal that say something.
pub fn for_goal(goal: &str) -> String {
    let words = goal.split_whitespace().map(slug).filter(|word| !word.is_empty() && !is_stopword(word));
    Some(slug(&words.take(5).collect::<Vec<_>>().join(" "))).filter(|name| !name.is_empty()).unwrap_or("task".into())
}

/// The slug of a name given as an argument.
pub fn checked(argument: &str, name: &str) -> Result<String> {
    let mut problems = Problems::default();
    problems.check_text(argument, name, 100);
    problems.into_result()?;
    let slug = slug(name);
    if slug.is_empty() || name.contains("..") || name.contains(['\\', '\0']) || name.trim().starts_with(['/', '~']) {
        refuse!("`{argument}`: {:?} is not a name; use words, such as \"token-refresh\"", clip(name, 60));
    }
    Ok(slug)
}

/// `wanted`, or the first of `wanted-2`, `wanted-3` and so on that is free.
pub fn unused(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}-{number}"));
    [wanted.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// How `name` is spelled among `existing`, else its slug.
pub fn among(existing: &[String], argument: &str, name: &str) -> Result<String> {
    let wanted = checked(argument, name)?;
    Ok(existing.iter().find(|known| slug(known) == wanted).cloned().unwrap_or(wanted))
}

/// The folder of each domain named, once.
pub fn domains(mind: &Mind, argument: &str, names: &[String]) -> Result<Vec<String>> {
    let names: Vec<_> = names.iter().flat_map(|names| listed(names)).take(MOST_DOMAINS + 1).collect();
    if names.len() > MOST_DOMAINS {
        refuse!("`{argument}` takes at most {MOST_DOMAINS} names");
    }
    let (existing, mut folders) = (mind.list(DOMAINS)?, Vec::new());
    for name in names {
        let folder = among(&existing, argument, name)?;
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    Ok(folders)
}

/// The names in a list that commas or semicolons part.
pub fn listed(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ';']).map(|name| name.trim().trim_matches(['`', '*'])).filter(|name| !name.is_empty())
}

/// Text for a cell of an index, where a line break would forge a row and a `|` a column.
pub fn cell(text: &str) -> String {
    one_line(text).replace('|', "¦")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn slugs_keep_what_tells_names_apart() {
        assert_eq!(
            ["CI/CD", "C++", "C#", "Node.js", "认证 流程", "AUX"].map(slug).join(" "),
            "ci-cd c++ c# node-js 认证-流程 aux-1"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

        #[test]
        fn a_slug_is_one_short_visible_file_name(text in r"(\PC|[./\\:_\x00\n]){0,120}") {
            let slug = slug(&text);
            prop_assert!(slug.len() <= LONGEST_SLUG && !slug.contains(['.', '/', '\\', ':', '_', '\0', '\n', '|', ',']));
        }
    }
}
