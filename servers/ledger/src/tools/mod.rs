//! The ledger's MCP tools.

mod configure;
mod express;
mod recall;
mod turns;

use backchannel_serve::Tool;

pub fn all() -> Vec<Tool> {
    #[rustfmt::skip]
    let groups = [
        express::tools(),
        recall::tools(),
        turns::tools(),
        configure::tools(),
        crate::checklists::tools(),
        crate::history::tools(),
        crate::onboarding::tools(),
        crate::sharing::tools(),
    ];
    groups.into_iter().flatten().collect()
}
