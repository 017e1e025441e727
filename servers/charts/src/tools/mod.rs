//! The charts server's MCP tools.

mod charts;

use backchannel_serve::Tool;

pub fn all() -> Vec<Tool> {
    charts::tools()
}
