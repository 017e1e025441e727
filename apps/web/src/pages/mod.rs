//! The console's pages, a module for each.

mod chat;
mod composer;
mod dwelling;
mod files;
mod history;
mod launch;
mod ledger;
mod library;
mod messages;
mod narratives;
mod now;
mod search;
mod settings;

use crate::routing::Routes;

pub fn routes() -> Routes {
    let parts = [
        chat::routes,
        composer::routes,
        dwelling::routes,
        files::routes,
        history::routes,
        launch::routes,
        ledger::routes,
        library::routes,
        messages::routes,
        narratives::routes,
        now::routes,
        search::routes,
        settings::routes,
    ];
    parts.iter().fold(Routes::new(), |routes, part| routes.merge(part()))
}
