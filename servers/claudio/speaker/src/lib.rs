//! The real [`Speaker`], which only `backchannel-claudio` may use.
//!
//! It is a crate of its own because GNU ld makes a program need ALSA if rodio is anywhere among its crates, called or not.

#[cfg(feature = "audio")]
mod device;

use backchannel_claudio_server::Speaker;

/// The system's default output, if this build can play.
pub fn speaker() -> Option<Speaker> {
    #[cfg(feature = "audio")]
    return Some(device::play);
    #[cfg(not(feature = "audio"))]
    None
}
