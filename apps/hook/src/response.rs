use backchannel_hosts::Host;
use backchannel_hosts::event::{Answer, Event, Kind};
use backchannel_schema::Result;
use backchannel_schema::turns::{self, Mark};

use crate::Moment;

/// Begins each block's reason, which is how we know it when a host sends it back as a prompt.
pub(crate) const BLOCK_PREFIX: &str = "Backchannel stop check:";

/// What the parts have to say, gathered.
pub struct Response {
    host: Host,
    room: usize,
    answer: Answer,
    objections: Vec<String>,
}

impl Response {
    pub(crate) fn new(event: &Event) -> Self {
        let room = if event.takes_context() { event.host.context_cap() } else { 0 };
        Self { host: event.host, room, answer: Answer::default(), objections: Vec::new() }
    }

    /// Whether `text` would reach the model whole.
    pub fn fits(&self, text: &str) -> bool {
        self.host.context_cost(text) < self.room
    }

    /// Adds a line or more for the model, if it fits. Returns whether it did.
    pub fn tell_model(&mut self, text: &str) -> bool {
        let fits = self.fits(text);
        if fits {
            self.room -= self.host.context_cost(text) + 1;
            push_line(&mut self.answer.context, text);
        }
        fits
    }

    /// Adds a line that the host shows to the person, and not to the model.
    pub fn tell_person(&mut self, text: &str) {
        push_line(&mut self.answer.notice, text);
    }

    /// Gives a reason not to stop yet. All reasons share the turn's one block.
    pub fn object(&mut self, reason: String) {
        self.objections.push(reason);
    }

    /// Turns the objections into a block, once it is on record that the turn has had its one.
    pub(crate) fn settle(&mut self, moment: &Moment) -> Result<()> {
        let may_block =
            moment.may_ask && moment.event.kind == Kind::Stop { retry: false } && !self.objections.is_empty();
        if let Some(turn) = moment.caller.turn.as_ref().filter(|_| may_block)
            && moment.ledger.write(|ledger| turns::mark(ledger, turn, Mark::Blocked, moment.now))?
        {
            self.answer.block = format!("{BLOCK_PREFIX} {}", self.objections.join("\nAlso: "));
        }
        Ok(())
    }

    pub(crate) fn into_answer(self) -> Answer {
        self.answer
    }
}

fn push_line(text: &mut String, line: &str) {
    if !text.is_empty() {
        text.push('\n');
    }
    text.push_str(line);
}
