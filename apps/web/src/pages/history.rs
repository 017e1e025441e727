//! The ledger's history, as the picture that `backchannel render` draws.

use backchannel_ledger_server::history::{self, Chart, DEFAULT_DAYS, Request};
use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Result, Stamp, Store};
use maud::html;
use serde::{Deserialize, Serialize};

use super::ledger;
use crate::addresses::with_query;
use crate::console::Console;
use crate::layout::Page;
use crate::routing::{Raw, Routes, get};
use crate::widgets::chips;

const PERIODS: [u32; 4] = [7, 30, DEFAULT_DAYS, 365];

pub fn routes() -> Routes {
    Routes::new().route("/ledger/history", get(show)).route("/open/{pass}/history/all/history.png", get(picture))
}

#[derive(Deserialize)]
struct Asked {
    chart: Option<Chart>,
    days: Option<u32>,
}

#[derive(Serialize)]
struct View<'a> {
    chart: &'a str,
    days: u32,
}

fn show(console: &Console, asked: Asked) -> Result<Page> {
    let &(chart, _) = Chart::NAMED.iter().find(|(_, chart)| Some(*chart) == asked.chart).unwrap_or(&Chart::NAMED[0]);
    let days = asked.days.unwrap_or(DEFAULT_DAYS);
    let address = |chart, days| with_query("/ledger/history", View { chart, days });
    let source = with_query(&(console.access.pass("history", "all") + "history.png"), View { chart, days });
    let content = html! {
        div.filters.apart {
            (chips("Chart", Chart::NAMED.iter().map(|(name, _)| (name, address(name, days), *name == chart))))
            (chips("Period", PERIODS.map(|period| (format!("{period} days"), address(chart, period), period == days))))
        }
        a.panel.picture href=(source) target="_blank" {
            img src=(source) width="960" height="720" alt={ "The " (chart) " chart of the last " (days) " days" };
        }
    };
    Ok(ledger::framed("History", &[], content))
}

fn picture(console: &Console, asked: Asked) -> Result<Raw> {
    let usual = Request::default();
    let request =
        Request { days: asked.days.unwrap_or(usual.days), chart: asked.chart.unwrap_or(usual.chart), ..usual };
    // Counting a long history takes a while, and pages must not queue behind it.
    let ledger = Store::new(&console.home, &LEDGER);
    Ok(Raw { name: "history.png".into(), bytes: history::picture(&ledger, &request, Stamp::now())?.png })
}
