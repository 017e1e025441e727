//! Which tools, commands, hook events and pages a piece of work calls, so that the benchmark can tell what it has not timed.

use std::cell::RefCell;

thread_local! {
    static USED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

pub fn note(kind: &str, name: &str) {
    USED.with_borrow_mut(|used| used.iter_mut().for_each(|used| used.push(format!("{kind} {name}"))));
}

/// Runs `work`, and returns with its value what this thread called meanwhile, like `tool express` and `command log`.
pub fn during<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    let outer = USED.replace(Some(Vec::new()));
    let value = work();
    (value, USED.replace(outer).unwrap_or_default())
}
