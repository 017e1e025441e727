//! `backchannel-hook <host>`: every hook event of every host.
//!
//! The payload becomes a [`Moment`]: the event, with the session and turn recorded. Each feature then has its part in
//! `parts`, which reads the moment and adds to one [`Response`]. A part that fails, fails alone, and is noted in
//! [`failures`]. Whatever happens, the process exits 0, in time, having printed nothing or one valid answer.

mod deadline;
pub mod failures;
mod moment;
mod parts;
mod response;

use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use backchannel_hosts::Host;
use backchannel_hosts::event::Event;
use backchannel_hosts::registration::HookOptions;
use backchannel_schema::{Error, Home, Result, refuse};
use failures::Failure;
pub use moment::Moment;
pub use response::Response;

const INPUT_LIMIT: u64 = 64 << 20;

pub fn main() {
    let argument = std::env::args_os().nth(1).unwrap_or_default().to_string_lossy().into_owned();
    if ["--version", "--help"].contains(&argument.as_str()) {
        let usage = format!(
            "backchannel-hook {} <{}>, with a payload on stdin",
            backchannel_schema::VERSION,
            Host::WORDS.join("|")
        );
        return print(&usage);
    }
    let home = Home::from_env();
    let silenced = std::env::var("BACKCHANNEL").is_ok_and(|value| value.eq_ignore_ascii_case("off"));
    stop_counting_sqlites_memory();
    deadline::set((!silenced).then(|| Failure::new(&home, "hook", "ran out of time")));
    std::panic::set_hook(Box::new(|_| {}));
    // Read even when silenced: a host may take a closed pipe for a failure.
    let mut input = Vec::with_capacity(4096);
    let read = std::io::stdin().lock().take(INPUT_LIMIT).read_to_end(&mut input);
    if !silenced {
        attempt(&home, "hook", || {
            read.map_err(|error| Error::file("stdin", error))?;
            match argument.parse() {
                Ok(host) => answer(&home, Event::parse(host, &input)?, &HookOptions::parse(std::env::args().skip(2))),
                Err(why) => refuse!("the host's name: {why}"),
            }
            Ok(())
        });
    }
}

fn answer(home: &Home, mut event: Event, options: &HookOptions) {
    options.settle_host(&mut event);
    if options.is_redundant(&event) {
        return;
    }
    let mut moment = Moment::new(home, event);
    if moment.caller.project.is_off(&moment.config) {
        return;
    }
    attempt(home, "turns", || moment.record());
    let mut response = Response::new(&moment.event);
    for (name, part) in parts::ALL.iter().filter(|(server, _)| options.includes(server)) {
        attempt(home, name, || part(&moment, &mut response));
    }
    attempt(home, "gate", || response.settle(&moment));
    attempt(home, "sync", || moment.ledger.sync());
    moment.event.output(&response.into_answer()).iter().for_each(|output| print(output));
    // All is on disk, and closing the ledger would only free memory piece by piece.
    std::mem::forget(moment);
}

/// The count takes a lock at each allocation.
#[allow(unsafe_code)]
fn stop_counting_sqlites_memory() {
    // SAFETY: there is no other thread, and SQLite has not been used. This option takes one int.
    unsafe { rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0) };
}

fn attempt(home: &Home, part: &str, work: impl FnOnce() -> Result<()>) {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => {}
        Ok(Err(error)) => failures::note(home, part, &error.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            failures::note(home, part, &format!("a bug: {}", text.unwrap_or("panic")));
        }
    }
}

fn print(line: &str) {
    let _ = std::io::stdout().write_all(format!("{line}\n").as_bytes());
}
