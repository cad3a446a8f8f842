//! The HTTP API of a daemon. `docs/http.md` describes it, and `/openapi.json` is made from the handlers.

mod admin;
mod app;
mod auth;
mod body;
mod caller;
mod changes;
mod classes;
mod connections;
mod courses;
mod decisions;
mod freshness;
mod json;
mod metrics;
mod openapi;
mod page;
mod queries;
mod refusal;
mod responses;
mod routes;
mod server;
mod service;
mod socket;
mod students;
mod tokens;
mod xapi;

pub use self::{server::HttpServer, tokens::Tokens};
