//! [`Engine`]: the documented calls, each handed on to the part whose job it is.

mod amend;
mod classes;
mod health;
mod open;
mod queries;
mod responses;
mod sources;
mod status;

pub use self::open::Engine;
