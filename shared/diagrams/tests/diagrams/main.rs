mod dice;
mod faults;
mod forms;
mod looks;
mod mermaid;
mod sequences;
mod traced;
mod tracer;

use backchannel_diagrams::{Diagram, Error, Page};

fn draw_within(source: &str, width: usize) -> Result<String, Error> {
    let drawing = Diagram::from_mermaid(source)?.draw(Page { width, frame: false })?;
    assert!(drawing.lines().all(|line| backchannel_text::width(line) <= width), "over {width} columns:\n{drawing}");
    Ok(drawing)
}

fn draw(source: &str) -> String {
    draw_within(source, 78).unwrap()
}
