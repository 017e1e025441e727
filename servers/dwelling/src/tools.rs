//! The `dwell` tool.

use backchannel_schema::{Error, Result, refuse, vocabulary};
use backchannel_serve::{Call, Effect, Tool};
use backchannel_text::one_line;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::changes::{self, Added, Handle, NewKeep, Room};
use crate::{Dwelling, reply, rooms};

pub fn all() -> Vec<Tool> {
    let about = "Your dwelling: things you choose to keep. Never a work log, never secrets. \
        visit (page?; id or uuid for one thing whole). keep (kind, title, body). unkeep, pin, tag (id or uuid). \
        link (fromKind, fromId, toKind, toId, edge). guestbook (author, text): the person's own words, when they ask.";
    vec![Tool::new("dwell", Effect::Adds, about, dwell).when(|config| Dwelling::of(config).is_ok())]
}

vocabulary! {
    Op {
        Visit = "visit", Keep = "keep", Unkeep = "unkeep", Pin = "pin", Tag = "tag", Link = "link",
        Guestbook = "guestbook",
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    op: Op,
    id: Option<i64>,
    uuid: Option<String>,
    page: Option<u32>,
    kind: Option<String>,
    title: Option<String>,
    body: Option<String>,
    source: Option<String>,
    model: Option<String>,
    /// false: no visit shows it, yours included
    visible: Option<bool>,
    /// pin toggles without it
    pinned: Option<bool>,
    tag: Option<String>,
    detach: Option<bool>,
    from_kind: Option<Room>,
    from_id: Option<i64>,
    to_kind: Option<Room>,
    to_id: Option<i64>,
    edge: Option<String>,
    author: Option<String>,
    text: Option<String>,
}

fn dwell(call: &Call, args: Args) -> Result<String> {
    let (dwelling, now, op) = (&Dwelling::of(call.config())?, call.now, args.op);
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let handle = match (args.id, given(args.uuid)) {
        (Some(_), Some(_)) if !matches!(op, Op::Keep | Op::Link | Op::Guestbook) => {
            refuse!("give `id` or `uuid`, not both")
        }
        (id, uuid) => id.map(Handle::Id).or(uuid.map(|uuid| Handle::Uuid(uuid.trim().to_owned()))),
    };
    let keep = || handle.as_ref().ok_or_else(|| Error::Refused(format!("{op} needs the keep's `id` or `uuid`")));
    let added = |done: &str, Added { id, uuid }| format!("{done} #{id} {uuid}");
    Ok(match op {
        Op::Visit => match (&handle, args.page.unwrap_or(1)) {
            (None, page) => reply::overview(&rooms::visit(dwelling, page, now)?),
            (Some(handle), page) => reply::close_up(rooms::look(dwelling, handle, now)?, page)?,
        },
        Op::Keep => {
            let new = NewKeep {
                kind: args.kind.unwrap_or_default(),
                title: args.title.unwrap_or_default(),
                body: args.body.unwrap_or_default(),
                source: given(args.source),
                model: given(args.model).or_else(|| call.caller().ok()?.actor.model),
                private: args.visible == Some(false),
                pinned: args.pinned == Some(true),
            };
            added("kept", changes::keep(dwelling, &new, now)?)
        }
        Op::Unkeep => {
            let removal = changes::unkeep(dwelling, keep()?, now)?;
            let note = if removal.already { " (already)" } else { "" };
            format!("removed #{} at {}{note}", removal.id, one_line(&removal.at))
        }
        Op::Pin => {
            let (id, pinned) = changes::pin(dwelling, keep()?, args.pinned, now)?;
            format!("#{id} pinned = {pinned}")
        }
        Op::Tag => {
            let (name, detach) = (args.tag.as_deref().unwrap_or_default().trim(), args.detach == Some(true));
            let id = changes::tag(dwelling, keep()?, name, detach, now)?;
            format!("#{id} tag '{}' {}", one_line(name), if detach { "detached" } else { "attached" })
        }
        Op::Link => {
            let (Some(from), Some(to)) = (args.from_kind.zip(args.from_id), args.to_kind.zip(args.to_id)) else {
                refuse!("link needs `fromKind`, `fromId`, `toKind` and `toId`; a kind is kept or guestbook");
            };
            added("linked", changes::link(dwelling, from, to, &args.edge.unwrap_or_default(), now)?)
        }
        Op::Guestbook => {
            let (author, text) = (args.author.unwrap_or_default(), args.text.unwrap_or_default());
            added("guestbook", changes::sign(dwelling, &author, &text, now)?)
        }
    })
}
