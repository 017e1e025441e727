//! Claudio: sounds that an agent chooses to make, within limits that the person sets.
//!
//! Each attempt is judged by [`limits`] and written to the [`log`] in one transaction, which is what makes the limits
//! hold across processes. Only then does `stage` make a [`Clip`], from the [`palette`], a WAV file or the `voice`, and
//! hand it to a [`Speaker`]. `tools` is the MCP face.
//!
//! The speaker is passed in, so that a program which only reads the log or describes the tools links no audio library.

mod clip;
pub mod limits;
pub mod log;
pub mod palette;
mod stage;
mod tools;
mod voice;

use std::sync::Arc;

use backchannel_serve::{Cancel, Server};
pub use clip::Clip;
use stage::Stage;

pub const NAME: &str = "backchannel-claudio";
pub const NO_PLAYBACK: &str = "this build can't play sound. Run install.sh again, or build with `--features audio`";

/// The ceiling, and how PulseAudio and PipeWire are found.
const VARIABLES: &[&str] = &[limits::CEILING_VARIABLE, "XDG_RUNTIME_DIR", "PULSE_SERVER"];

/// Plays a clip to its end or until it is cancelled, or says why it can't.
pub type Speaker = fn(Clip, &Cancel) -> Result<(), String>;

/// With no speaker, the server has its tools and lists none.
pub fn server(speaker: Option<Speaker>) -> Server {
    let stage = Arc::new(Stage::new(speaker));
    Server::new(NAME, tools::all(&stage))
        .variables(VARIABLES)
        .skills(&["audio-expression"])
        .on_start(move |context| stage.open(context))
}
