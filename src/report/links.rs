//! Links that keep the reader's class and unit.

use askama::Template;

use super::options::{PageOptions, PageView};

/// Text that leads somewhere, if the page is served.
#[derive(Clone, Template)]
#[template(
    ext = "html",
    source = r#"{% if let Some(href) = href %}<a href="{{ href }}"><bdi>{{ text }}</bdi></a>{% else %}<bdi>{{ text }}</bdi>{% endif %}"#
)]
pub(super) struct Link {
    pub text: String,
    pub href: Option<String>,
}

impl askama::filters::HtmlSafe for Link {}

impl<T: Into<String>> From<T> for Link {
    fn from(text: T) -> Self {
        Self { text: text.into(), href: None }
    }
}

/// The query that every link of a page starts from.
#[derive(Clone)]
pub(super) struct Address {
    pub is_served: bool,
    pub kept: Vec<(&'static str, String)>,
}

impl Address {
    pub fn of(options: &PageOptions) -> Self {
        let class = match (&options.class, &options.class_name) {
            (Some(students), _) => {
                let separator = if students.iter().any(|name| name.contains(',')) { "\n" } else { "," };
                Some(("students", students.join(separator)))
            }
            (None, name) => name.clone().map(|name| ("class", name)),
        };
        let unit = options.within.clone().map(|unit| ("within", unit));
        Self { is_served: options.links, kept: class.into_iter().chain(unit).collect() }
    }

    pub fn without(&self, keys: &[&str]) -> Self {
        Self { kept: self.kept.iter().filter(|(key, _)| !keys.contains(key)).cloned().collect(), ..*self }
    }

    pub fn with(&self, key: &'static str, value: &str) -> Self {
        let mut next = self.without(&[key]);
        next.kept.push((key, value.into()));
        next
    }

    pub fn view(&self, view: PageView) -> Self {
        self.with("view", view.as_str())
    }

    pub fn link(&self, text: impl Into<String>) -> Link {
        let query = || form_urlencoded::Serializer::for_suffix("?".to_owned(), 1).extend_pairs(&self.kept).finish();
        Link { text: text.into(), href: self.is_served.then(query) }
    }

    /// To a student, an item or a skill, under its own name.
    pub fn to(&self, kind: &'static str, name: &str) -> Link {
        self.with(kind, name).link(name)
    }

    /// A link that is left out of a saved page, where it would say nothing.
    pub fn offer(&self, text: impl Into<String>) -> Option<Link> {
        self.is_served.then(|| self.link(text))
    }
}
