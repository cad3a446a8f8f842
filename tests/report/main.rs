//! What the HTML page says. `tests/browser` has how a real browser shows it.

mod author;
mod operator;
mod researcher;
mod served;
#[path = "../support/mod.rs"]
mod support;
mod teacher;

use grainwise::{
    Engine, Options, Response,
    report::{PageOptions, page},
};

/// The part of a page from a heading to the next.
fn under<'a>(html: &'a str, heading: &str) -> &'a str {
    let (_, rest) = html.split_once(&format!("<h3>{heading}</h3>")).unwrap_or_else(|| panic!("no {heading:?}"));
    rest.split("<h3>").next().unwrap().split("</section>").next().unwrap()
}

/// The names and figures in a piece of a page.
fn cells(html: &str) -> Vec<&str> {
    html.split("<bdi>").skip(1).map(|rest| rest.split("</bdi>").next().unwrap()).collect()
}

fn rows<'a>(html: &'a str, heading: &str) -> Vec<Vec<&'a str>> {
    under(html, heading).split("<tr>").skip(2).map(cells).collect()
}

/// The names on a list, without those that are folded away.
fn listed<'a>(html: &'a str, heading: &str) -> Vec<&'a str> {
    cells(under(html, heading).split("<details").next().unwrap())
}

fn shown(engine: &Engine, choose: impl FnOnce(&mut PageOptions)) -> String {
    let mut options = PageOptions::default();
    choose(&mut options);
    page(engine, &options).unwrap()
}

fn engine_with(options: &Options, responses: &[Response]) -> Engine {
    let engine = Engine::in_memory(options).unwrap();
    engine.observe_all(responses).unwrap();
    engine
}
