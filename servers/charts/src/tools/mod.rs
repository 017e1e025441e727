//! The charts server's MCP tools.

mod charts;
mod diagram;

use backchannel_serve::Tool;

pub fn all() -> Vec<Tool> {
    charts::tools().into_iter().chain(diagram::tools()).collect()
}

/// Some models fill in every argument, with blanks for those that they do not mean.
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}
