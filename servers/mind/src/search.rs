//! Searching everything: the cold tier, and the warm entries too, so that their ids can be found.

use std::collections::HashMap;

use backchannel_schema::{Problems, Result};
use backchannel_search::{Query, TextIndex, excerpt};
use serde::Serialize;

use crate::Mind;
use crate::entries::{Kind, Knowledge, Shelf};
use crate::history::{self, Episode, REFLECTIONS};

const EXCERPT: usize = 400;

#[derive(Debug, Serialize)]
pub struct Found {
    /// An entry's id, or a file within the folder.
    pub place: String,
    pub excerpt: String,
}

/// `limit` of the matches after the first `offset`, best first, and how many there are in all.
pub fn search(mind: &Mind, query: &str, offset: usize, limit: usize) -> Result<(Vec<Found>, usize)> {
    let mut problems = Problems::default();
    problems.check_text("query", query, 2000);
    problems.into_result()?;
    let (query, documents) = (Query::parse(query), documents(mind)?);
    let hits = TextIndex::search_once(documents.iter().map(|(_, text)| text), &query);
    let shown = hits.iter().skip(offset).take(limit).map(|hit| {
        let (place, text) = &documents[hit.document];
        Found { place: backchannel_text::one_line(place), excerpt: excerpt(text, &query, None, EXCERPT) }
    });
    Ok((shown.collect(), hits.len()))
}

/// Each thing that can be found, with its text.
fn documents(mind: &Mind) -> Result<Vec<(String, String)>> {
    let body = |file: &str| {
        let page = mind.read(file).unwrap_or_default();
        page.visible(page.lines()).replace("**", "").trim_start_matches(['#', ' ']).to_owned()
    };
    let mut all = Vec::new();
    for entry in Knowledge::read(mind)?.entries {
        let detail = (entry.shelf.kind == Kind::Failure).then(|| body(&entry.shelf.detail_file(&entry.title)));
        let tag = if entry.unverified { " [UNVERIFIED]" } else { "" };
        let text = match detail.filter(|detail| !detail.is_empty()) {
            Some(detail) if entry.spans.len() == 1 && detail.contains(&entry.claim) => detail,
            detail => format!("{} {}", entry.keywords().replace("**", ""), detail.unwrap_or_default()),
        };
        all.push((format!("{}{tag}", entry.id), text));
    }

    // Git leaves the files behind by default, so in a fresh clone a row is all that there is.
    let mut rows: HashMap<String, String> = HashMap::new();
    for episode in Episode::all(mind)?.into_iter().rev() {
        match episode.date.map(|date| history::episode_file(date, &episode.slug)).filter(|it| !rows.contains_key(it)) {
            Some(file) => drop(rows.insert(file, episode.row)),
            None => all.push(("episode".into(), episode.row)),
        }
    }
    for (_, cells) in mind.read(REFLECTIONS)?.rows(4).filter(|(_, cells)| cells.len() == 4) {
        rows.insert(format!("history/reflections/{}-{}.md", cells[0], cells[2]), cells.join(" | "));
    }
    let months = mind.list("history/episodes")?.into_iter().rev().map(|month| format!("history/episodes/{month}"));
    for folder in ["history/reflections".to_owned()].into_iter().chain(months) {
        for file in mind.list_pages(&folder).unwrap_or_default().iter().map(|name| format!("{folder}/{name}.md")) {
            let (text, row) = (body(&file), rows.remove(&file).unwrap_or_default());
            let summary = row.rsplit(" | ").next().unwrap_or_default().trim_end_matches('…');
            let text = if text.contains(summary) { text } else { format!("{row} {text}") };
            all.push((file, text));
        }
    }
    let mut rows = Vec::from_iter(rows.into_iter().map(|(file, row)| (row, file.contains("/reflections/"))));
    rows.sort_by(|a, b| b.cmp(a));
    all.extend(rows.into_iter().map(|(row, reflects)| (if reflects { "reflection" } else { "episode" }.into(), row)));

    let mut archives: Vec<_> = Shelf::all(mind)?.iter().map(Shelf::archive).collect();
    archives.push(Shelf::new(Kind::Stack, "").archive());
    archives.sort();
    archives.dedup();
    for file in archives {
        let page = mind.read(&file).unwrap_or_default();
        for block in page.lines().split_inclusive(|line| page.at(line).starts_with("**Archived:**")) {
            all.push((file.clone(), page.visible(block).replace("**", "")));
        }
    }
    Ok(all)
}
