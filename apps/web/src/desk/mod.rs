use crate::assets::Asset;
use crate::console::Console;
use crate::routing::Routes;

pub const ASSETS: &[Asset] = &[];

pub fn routes() -> Routes {
    Routes::new()
}

/// A number that changes whenever the desk does.
pub fn edition(_: &Console) -> u64 {
    0
}
