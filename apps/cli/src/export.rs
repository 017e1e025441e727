//! `backchannel export`. The renderer lives in the console's program, which does the work.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::App;

#[derive(clap::Args)]
pub struct Args {
    /// The narratives, each of which becomes one file
    #[arg(required = true, value_name = "NID")]
    nids: Vec<String>,
    /// Only these events, such as 3,5,10-20
    #[arg(long, value_name = "LIST")]
    seqs: Option<String>,
    /// Leave these events out
    #[arg(long, value_name = "LIST")]
    except: Option<String>,
    /// The folder to write in
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

pub fn run(_: &mut App, Args { nids, seqs, except, out }: Args) -> anyhow::Result<()> {
    let mut folder = OsString::from("--out=");
    folder.push(out);
    let lists = [seqs.map(|list| format!("--seqs={list}")), except.map(|list| format!("--except={list}"))];
    let rest = lists.into_iter().flatten().chain(["--".to_owned()]).chain(nids);
    crate::web::hand_over(["export".into(), folder].into_iter().chain(rest.map(OsString::from)))
}
