//! Which of the signature lines in a turn's replies opens it, and which closes it.

use super::line;
use crate::draft::Draft;
use crate::fences::{self, Place};
use crate::words::Position;

/// How many lines of prose may stand between a signature and its end of the reply.
const SLACK: usize = 2;

struct Candidate {
    draft: Draft,
    reply: usize,
    /// Lines of prose in its own reply.
    before: usize,
    after: usize,
}

/// The turn's opening and closing signature, as far as it has them, with their positions set.
pub fn find(replies: &[String], retry: bool) -> Vec<Draft> {
    let mut found: Vec<Candidate> =
        replies.iter().enumerate().flat_map(|(index, reply)| candidates(index, reply)).collect();
    let alone = found.len() == 1;
    let closes = |last: &Candidate| {
        let in_last_reply = last.reply + 1 == replies.len();
        let leads = last.before == 0 && (last.after > 0 || !in_last_reply);
        let greeted = alone && last.before < last.after;
        last.after <= SLACK
            && ((retry && in_last_reply && (last.reply > 0 || !leads))
                || !(leads && (alone || last.after > 0) || greeted))
    };
    let close = found.pop_if(|last| closes(last));
    let open = found.into_iter().next().filter(|first| first.before <= SLACK);
    let place = |(candidate, position): (Option<Candidate>, Position)| {
        let mut draft = candidate?.draft;
        draft.position = Some(position);
        Some(draft)
    };
    [(open, Position::Open), (close, Position::Close)].into_iter().filter_map(place).collect()
}

/// The signature lines outside code blocks. What is fenced is quoted, and is not prose either.
fn candidates(index: usize, reply: &str) -> Vec<Candidate> {
    let mut found: Vec<Candidate> = Vec::new();
    let mut prose = 0;
    for (text, place) in fences::lines(reply) {
        let trimmed = text.trim();
        if place == Place::Prose && !trimmed.chars().all(|c| "-*_= ".contains(c)) {
            match line::parse(trimmed).filter(|_| !text.starts_with("    ")) {
                Some(draft) => found.push(Candidate { draft, reply: index, before: prose, after: 0 }),
                None => prose += 1,
            }
        }
    }
    found.iter_mut().for_each(|candidate| candidate.after = prose - candidate.before);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In `replies`, a line that is `A` or `B` becomes a signature with that text.
    fn placed(replies: &[&str], retry: bool) -> String {
        let sign =
            |line: &str| if line == "A" || line == "B" { format!("`[9:00 am]` 😐 `»` {line}") } else { line.into() };
        let replies: Vec<_> =
            replies.iter().map(|reply| reply.lines().map(sign).collect::<Vec<_>>().join("\n")).collect();
        let found =
            find(&replies, retry).into_iter().map(|draft| format!("{} {}", draft.position.unwrap(), draft.text));
        found.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn the_first_line_opens_and_the_last_closes() {
        for replies in [
            &["A\nwork\nB"][..],
            &["A\nB"],
            &["A", "work", "B"],
            &["Sure.\nA\nwork", "done\n---\nB\n```diff\n- need: a key\n+ idea\n! more\n```"],
            &["looking", "A\nwork\nB\nAnything else"],
            &["A\nwork\nB", "Recorded."],
        ] {
            assert_eq!(placed(replies, false), "open A, close B", "{replies:?}");
        }
    }

    #[test]
    fn a_lone_signature_is_placed_by_where_the_work_is() {
        assert_eq!(placed(&["A\nwork"], false), "open A");
        assert_eq!(placed(&["A", "work"], false), "open A");
        assert_eq!(placed(&["Sure.\nA\nwork\nmore"], false), "open A");
        assert_eq!(placed(&["work\nB"], false), "close B");
        assert_eq!(placed(&["work", "B"], false), "close B");
        assert_eq!(placed(&["A\nwork", "B\nmore work"], false), "open A");
    }

    #[test]
    fn the_answer_to_a_block_closes() {
        assert_eq!(placed(&["work", "B\nSorry."], true), "close B");
        assert_eq!(placed(&["A\nwork", "B"], true), "open A, close B");
        assert_eq!(placed(&["A\nwork\nstill unsigned"], true), "open A");
    }

    #[test]
    fn an_example_is_not_a_signature() {
        assert_eq!(placed(&["The form is:\n````md\n```\nA\n```\n````"], false), "");
        assert_eq!(placed(&["1\n2\n3\nA\n4\n5\n6"], false), "");
    }
}
