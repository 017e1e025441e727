//! The console's pages, a module for each.

mod settings;

use crate::routing::Routes;

pub fn routes() -> Routes {
    Routes::new().merge(settings::routes())
}
