//! `backchannel export`. The renderer lives in the console's program, which does the work.

use std::ffi::OsString;
use std::path::PathBuf;

use backchannel_brane_server::Brane;

use crate::App;
use crate::brane::naming;

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "NID", help = format!("{}. Each becomes one file", naming::HELP))]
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

pub fn run(app: &mut App, Args { nids, seqs, except, out }: Args) -> anyhow::Result<()> {
    let brane = Brane::new(&app.home);
    let whole_id = |name: &String| Ok(naming::narrative(&brane, name)?.id.to_string());
    let nids = nids.iter().map(whole_id).collect::<anyhow::Result<Vec<_>>>()?;
    let mut folder = OsString::from("--out=");
    folder.push(out);
    let lists = [seqs.map(|list| format!("--seqs={list}")), except.map(|list| format!("--except={list}"))];
    let rest = lists.into_iter().flatten().chain(["--".to_owned()]).chain(nids);
    crate::web::hand_over(["export".into(), folder].into_iter().chain(rest.map(OsString::from)))
}
