//! The library through its public interface. The gallery, which the server's tests hold true, has a case of each form.

mod checker;
mod drawings;
mod properties;
mod reference;

use backchannel_charts::digest::{Digest, Unit};
use backchannel_charts::profile::Profile;

/// Units from markers with spaces between them. `🛳️:success` names a bucket.
fn units(profile: Profile, markers: &str) -> Vec<Unit> {
    let unit = |word: &str| match word.split_once(':') {
        Some((marker, bucket)) => Unit::new(profile, marker, Some(bucket)),
        None => Unit::new(profile, word, None),
    };
    markers.split(' ').map(|word| unit(word).unwrap()).collect()
}

fn digest(profile: Profile, markers: &str) -> Digest {
    Digest::new(profile, &units(profile, markers), &[]).unwrap()
}

/// The item lines for `units`, and the empty line after them.
fn items(units: &[Unit]) -> String {
    units.iter().map(|unit| format!("- {} work\n", unit.marker)).collect::<String>() + "\n"
}
