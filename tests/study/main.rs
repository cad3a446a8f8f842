//! `fit`, `study`, `cross-validate`, `compare` and the table of items, through the command line and the library.

mod analysis;
mod fit;
mod items;
mod references;
mod results;
#[path = "../support/mod.rs"]
mod support;
mod validation;
