//! Blocking questions: a checklist in a workspace's `questions.md`, which a person can tick by hand.

use crate::page::{Page, is_bullet, labelled, unbulleted};

#[derive(Clone, Debug)]
pub struct Question {
    /// Its place in the file, from 1.
    pub number: usize,
    pub text: String,
    pub is_open: bool,
    /// Where its box is, if it has an empty one.
    empty_box: Option<usize>,
    end: usize,
}

pub(crate) fn parse(page: &Page) -> Vec<Question> {
    let mut questions: Vec<Question> = Vec::new();
    let headings = page.lines().iter().filter_map(|line| Some((line.span.start, page.heading(line)?.1)));
    let headings: Vec<_> = headings.map(|(at, title)| (at, is_answer(title))).collect();
    for lines in page.items(page.lines()) {
        let (first, text) = (page.at(&lines[0]), page.visible(lines));
        let answers = |line| labelled(page.at(line)).is_some_and(|(label, said)| is_answer(label) && !said.is_empty());
        if answers(&lines[0]) {
            questions.last_mut().into_iter().for_each(|question| question.is_open = false);
        } else if is_bullet(first) || text.contains(['?', '？']) {
            let heading = headings[..headings.partition_point(|(at, _)| *at < lines[0].span.start)].last();
            let is_ticked = ["[x]", "[X]", "~~"].iter().any(|mark| text.starts_with(mark));
            let is_none = text.trim_matches(|c: char| !c.is_alphabetic()).eq_ignore_ascii_case("none");
            questions.push(Question {
                number: questions.len() + 1,
                is_open: !is_ticked && !is_none && !lines.iter().any(answers) && !heading.is_some_and(|(_, it)| *it),
                empty_box: text.starts_with("[ ]").then(|| page.span_of(unbulleted(first)).start),
                end: lines[lines.len() - 1].span.end,
                text: backchannel_text::one_line(
                    ["[ ]", "[x]", "[X]"].iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(&text),
                ),
            });
        }
    }
    questions
}

fn is_answer(label: &str) -> bool {
    ["a", "answer", "answered", "resolved"].iter().any(|word| word.eq_ignore_ascii_case(label))
}

pub(crate) fn ask(page: &mut Page, question: &str) {
    // At the end of the file it could fall under a heading that marks it as answered.
    if page.lines().iter().rev().find_map(|line| page.heading(line)).is_some_and(|(_, title)| is_answer(title)) {
        page.append_block("## Open");
    }
    page.append(format!("- [ ] {question}"));
}

pub(crate) fn answer(page: &mut Page, question: &Question, answer: &str) {
    let tick = question.empty_box.map(|at| (at..at + 3, "[x]".to_owned()));
    page.edit(tick.into_iter().chain([(question.end..question.end, format!("\n  - **Answer:** {answer}"))]));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_open_until_it_is_ticked_or_answered_in_any_usual_way() {
        let text = "# Questions\nSome preamble.\n\n- [ ] one?\n- [X] two?\n3. three\n   Answer: yes\n\nFour?\n\n\
            **A:** no\n- five\n  - **Answer:**\n## Resolved\n- six?\n";
        let mut page = Page::new(text);
        let open = |page: &Page| parse(page).iter().filter(|it| it.is_open).map(|it| it.number).collect::<Vec<_>>();
        assert_eq!(open(&page), [1, 5]);
        for number in [5, 1] {
            let question = parse(&page).remove(number - 1);
            answer(&mut page, &question, "so");
        }
        assert_eq!((open(&page), parse(&page).len()), (vec![], 6));
    }
}
