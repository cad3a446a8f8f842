//! The HTML page: what it says, and how a real browser shows it.

mod browser;
mod content;
#[path = "../support/mod.rs"]
mod support;
