//! [`Engine`]: the documented calls, each handed on to the part whose job it is.

mod amend;
mod classes;
mod commands;
mod health;
mod messages;
mod open;
mod queries;
mod replica;
mod responses;
mod sources;
mod status;

pub use self::open::Engine;
