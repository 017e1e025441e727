//! `render_card`, `list_card_types` and `ask`.

use backchannel_cards::{CATEGORIES, CardType, Category, TYPES};
use backchannel_schema::{Config, Result, keys, refuse};
use backchannel_serve::{Call, Effect, Tool};
use backchannel_text::clip;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Desk;
use crate::answer_cards::{self, Placed, Request};
use crate::answers::{self, Asker};
use crate::inbox::{self, Kind, Question, State};

pub fn all() -> Vec<Tool> {
    let render = "Draw an answer as a card on the person's desk. Types, by `data`: \
        {items:[{label,value}],unit?}: chart (bars) lollipop funnel pie treemap waterfall progressring. \
        {labels,series:[{name,values}],unit?}: \
        line stackedarea streamgraph bump slope heatmap stackedbar dotplot radar. \
        {series} of raw values: histogram boxplot violin ridgeline correlogram. \
        {points:[{x,y}]}: bubble connectedscatter. {links:[{from,to,value}]}: flow arc. \
        {text}: markdown code diff formula graph (mermaid). {columns,rows}: table. {label,value,target}: bullet.";
    let list = "All card types, with gantt, kanban and other work lists. A category or type gives data shapes.";
    let question = "Leave a question (`text`) on the person's desk, and work on. The answer comes by hook or `listen`.";
    let tools = [
        Tool::new("render_card", Effect::Adds, render, render_card),
        Tool::new("list_card_types", Effect::Reads, list, list_card_types),
        Tool::new("ask", Effect::Adds, question, ask),
    ];
    tools.map(|tool| tool.when(has_desk)).into()
}

fn has_desk(config: &Config) -> bool {
    config.text(&keys::DESK_PATH).is_some_and(|path| std::path::Path::new(path).is_dir())
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

#[derive(Deserialize, JsonSchema)]
struct RenderArgs {
    r#type: String,
    title: String,
    data: Option<Map<String, Value>>,
    /// place, 1000-1999
    ord: Option<i64>,
    /// a card to redraw
    id: Option<String>,
}

fn render_card(call: &Call, args: RenderArgs) -> Result<String> {
    let (config, desk) = (call.config(), Desk::of(&call.home, call.config())?);
    let request = Request {
        kind: &args.r#type,
        title: &args.title,
        data: args.data.unwrap_or_default().into(),
        ord: args.ord,
        renews: given(&args.id),
        project: Asker::of(&call.caller()?, config).project,
    };
    let keep = config.number(&keys::DESK_ANSWER_CARDS) as usize;
    let Placed { card, kind, aged_out } = answer_cards::render(&desk, request, keep, call.now)?;
    let aged = if aged_out.is_empty() { String::new() } else { format!("; aged out {}", aged_out.join(", ")) };
    let away = if card.is_put_away { "; the person has put it away" } else { "" };
    Ok(format!("card {} ({kind}) on the desk at ord {}{aged}{away}\n{}", card.id, card.ord(), card.folder.display()))
}

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    category: Option<String>,
}

fn list_card_types(call: &Call, args: ListArgs) -> Result<String> {
    Desk::of(&call.home, call.config())?;
    let members =
        |category: &Category| TYPES.iter().filter(move |kind| kind.category == category.key).collect::<Vec<_>>();
    let group = |category: &Category, field: &str, list: Value| {
        let Category { key, label, question } = category;
        json!({ "key": key, "label": label, "question": question, field: list })
    };
    let describe = |kind: &CardType| json!({ "name": kind.name, "summary": kind.summary, "shape": kind.shape });
    let Some(wanted) = given(&args.category) else {
        let names = |category| members(category).iter().map(|kind| kind.name).collect();
        return Ok(
            Value::from_iter(CATEGORIES.iter().map(|category| group(category, "types", names(category)))).to_string()
        );
    };
    let is_wanted = |category: &&Category| category.key.eq_ignore_ascii_case(wanted);
    match (CATEGORIES.iter().find(is_wanted), CardType::named(wanted)) {
        (Some(category), _) => {
            Ok(json!([group(category, "members", members(category).into_iter().map(describe).collect())]).to_string())
        }
        (None, Some(kind)) => {
            let mut told = describe(kind);
            told["example"] = kind.example().data;
            Ok(told.to_string())
        }
        (None, None) => {
            let keys: Vec<_> = CATEGORIES.iter().map(|category| category.key).collect();
            refuse!("`category`: {:?} is not a type, nor one of {}", clip(wanted, 40), keys.join(", "))
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct AskArgs {
    text: Option<String>,
    /// buttons, up to 8
    options: Option<Vec<String>>,
    /// task: offer work; stuck: you can't go on
    kind: Option<Kind>,
    /// in place of text: read its answer
    id: Option<String>,
    /// with id
    withdraw: Option<bool>,
}

fn ask(call: &Call, args: AskArgs) -> Result<String> {
    let (config, desk, caller) = (call.config(), Desk::of(&call.home, call.config())?, call.caller()?);
    let asker = Asker::of(&caller, config);
    match (given(&args.text), given(&args.id), args.withdraw == Some(true)) {
        (Some(text), None, false) => {
            let question =
                Question { text, options: &args.options.unwrap_or_default(), kind: args.kind.unwrap_or_default() };
            let id = inbox::ask(&desk, &call.ledger, config, &caller, &question, call.now)?;
            let way = if asker.has_session() {
                "you will be told the answer"
            } else {
                "get the answer by `listen`, or by this id"
            };
            Ok(format!("{id} is on the desk; {way}"))
        }
        (None, Some(id), true) => inbox::withdraw(&desk, &call.ledger, &asker, id).map(|()| format!("withdrew {id}")),
        (None, Some(id), false) => call.ledger.read(|db| {
            if let Some(answer) = answers::to_id(db, id)? {
                return Ok(answer.wording());
            }
            match inbox::rows(&desk, db)?.into_iter().find(|row| row.id == id).map(|row| row.state) {
                Some(State::Answered(answer)) => Ok(answer.wording()),
                Some(State::Open) => Ok(format!("{id} is open; the person has not answered")),
                Some(State::Marked(_)) => {
                    Ok(format!("{id} was closed in the file, and not by the person in the console"))
                }
                None => refuse!("`id`: there is no question {:?} on the desk", clip(id, 60)),
            }
        }),
        _ => refuse!("give `text` to ask, or `id` to read an answer, or `id` and `withdraw`"),
    }
}
