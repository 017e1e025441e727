//! Which lines of a reply are inside a code fence.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place<'a> {
    Prose,
    /// With the language that the fence names.
    Opens(&'a str),
    Inside,
    Closes,
}

/// Each line, with its place. A fence within a longer one is only text.
pub fn lines(reply: &str) -> impl Iterator<Item = (&str, Place<'_>)> {
    let mut fence: Option<&str> = None;
    reply.lines().map(move |line| {
        let trimmed = line.trim();
        let run = ['`', '~']
            .map(|mark| &trimmed[..trimmed.len() - trimmed.trim_start_matches(mark).len()])
            .into_iter()
            .find(|run| run.len() >= 3);
        let place = match (fence, run) {
            (Some(open), Some(run)) if run == trimmed && run.starts_with(open) => Place::Closes,
            (Some(_), _) => Place::Inside,
            (None, Some(run)) if !trimmed[run.len()..].contains('`') => Place::Opens(trimmed[run.len()..].trim()),
            _ => Place::Prose,
        };
        if matches!(place, Place::Opens(_) | Place::Closes) {
            fence = run.filter(|_| place != Place::Closes);
        }
        (line, place)
    })
}
