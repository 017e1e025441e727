use std::{env, fs};

use backchannel_charts::markers;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../conventions/checklist-markers.md");

#[test]
fn the_marker_convention_is_the_table_in_the_code() {
    let page = fs::read_to_string(PAGE).unwrap();
    let (introduction, _) = page.split_once("-->").unwrap();
    let generated = format!("{introduction}-->\n\n{}", markers::reference());
    if env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(PAGE, generated).unwrap();
    }
    assert_eq!(page.replace('\r', ""), generated.replace('\r', ""), "run with UPDATE_DOCS=1 to rewrite the page");
}
