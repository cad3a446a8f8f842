//! `fit` and `study`, through the command line and the library.

mod analysis;
mod fit;
mod references;
mod results;
#[path = "../support/mod.rs"]
mod support;
