//! Sequence diagrams. [`columns`] places the lifelines and their headers, and [`paint`] goes down the steps.

mod columns;
mod paint;

pub(crate) use self::paint::draw;
use crate::graph::{self, Arrow, Edge, quote};
use crate::{Error, limits};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actor {
    pub id: String,
    pub label: String,
    pub is_person: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    LeftOf(usize),
    RightOf(usize),
    /// The first actor and the last.
    Over(usize, usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Message(Edge),
    Note(Placement, String),
    /// The start of a `loop`, `alt` or other block, with its heading.
    Open(String),
    /// `else`, `and` or `option`.
    Divide(String),
    Close,
    Activate(usize),
    Deactivate(usize),
    /// The actor's lifeline begins here.
    Create(usize),
    Destroy(usize),
}

/// Neighbouring actors under one name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Team {
    pub name: String,
    pub first: usize,
    pub last: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sequence {
    pub title: String,
    pub actors: Vec<Actor>,
    pub teams: Vec<Team>,
    pub steps: Vec<Step>,
}

impl Sequence {
    pub fn new(names: &[&str], messages: &[Arrow]) -> Result<Self, Error> {
        check_size(names.len(), messages.len())?;
        if names.is_empty() {
            return Err(Error::Invalid("`actors` is empty; give at least one name".to_owned()));
        }
        let mut sequence = Self::default();
        for (index, &name) in names.iter().enumerate() {
            if names[..index].contains(&name) {
                return Err(Error::Invalid(format!("`actors` has {} twice; names must be unique", quote(name))));
            }
            let label = limits::checked_name(name, "an actor's name")?;
            sequence.actors.push(Actor { id: name.to_owned(), label, is_person: false });
        }
        let find = |name: &str| {
            let found = names.iter().position(|&known| known == name);
            found.ok_or_else(|| graph::unknown("messages", name, names.iter().copied()))
        };
        for Arrow { from, to, label } in messages {
            sequence.steps.push(Step::Message(Edge::arrow(find(from)?, find(to)?, limits::checked_label(label)?)));
        }
        Ok(sequence)
    }

    /// Each step, with the number of blocks that it is inside. A block's own lines count as inside it.
    fn nested_steps(&self) -> impl Iterator<Item = (i32, &Step)> {
        self.steps.iter().scan(0, |depth, step| {
            *depth += i32::from(matches!(step, Step::Open(_)));
            let inside = *depth;
            *depth -= i32::from(*step == Step::Close);
            Some((inside, step))
        })
    }
}

pub(crate) fn check_size(actors: usize, steps: usize) -> Result<(), Error> {
    limits::at_most(limits::ACTORS, actors, "actors", limits::SEQUENCE_FALLBACKS)?;
    limits::at_most(limits::STEPS, steps, "steps", limits::SEQUENCE_FALLBACKS)
}
