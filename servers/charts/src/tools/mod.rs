//! The charts server's MCP tools.

mod charts;
mod diagram;

use backchannel_serve::Tool;

pub fn all() -> Vec<Tool> {
    charts::tools().into_iter().chain(diagram::tools()).collect()
}
