//! The ways around a served page: its links, its search, and the choice of a class and a unit.

use askama::Template;

use super::{context::Context, links::Link, options::PageView};
use crate::curriculum::Curriculum;

/// A menu holds so many. A search finds the others.
const MAX_CHOICES: usize = 300;

#[derive(Template)]
#[template(path = "navigation.html")]
pub(super) struct Navigation {
    links: Vec<Link>,
    search: String,
    search_keeps: Vec<(&'static str, String)>,
    menus: Vec<Menu>,
    menus_keep: Vec<(&'static str, String)>,
}

impl askama::filters::HtmlSafe for Navigation {}

struct Menu {
    key: &'static str,
    label: &'static str,
    /// What choosing none is called.
    none: &'static str,
    /// Names, under their headings.
    groups: Vec<(String, Vec<String>)>,
    chosen: String,
}

impl Menu {
    /// None if there is nothing to choose.
    fn new(
        [key, label, none]: [&'static str; 3],
        mut groups: Vec<(String, Vec<String>)>,
        chosen: &Option<String>,
    ) -> Option<Self> {
        if let Some(chosen) = chosen.as_ref().filter(|chosen| groups.iter().all(|(_, names)| !names.contains(chosen))) {
            groups.insert(0, ("Chosen".into(), vec![chosen.clone()]));
        }
        groups.retain(|(_, names)| !names.is_empty());
        (!groups.is_empty()).then(|| Self { key, label, none, groups, chosen: chosen.clone().unwrap_or_default() })
    }
}

impl Navigation {
    pub fn new(Context { engine, options, address, .. }: &Context) -> Self {
        let class = address.view(PageView::Class);
        let mut links = vec![class.link("Class")];
        if !options.class_only {
            links.insert(0, address.view(PageView::Overview).link("Overview"));
            links.push(address.view(PageView::Content).link("Content"));
        }
        let (mut menus, mut here) = (Vec::new(), class);
        if options.is_about_content() {
            here = address.view(options.view.unwrap_or(PageView::Content));
        } else if let Some(student) = &options.student {
            here = address.with("student", student);
        } else if !options.class_only {
            let mut classes = engine.state_reader().class_names();
            classes.truncate(MAX_CHOICES);
            let none = if options.class.is_some() { "The chosen students" } else { "Everyone" };
            menus.extend(Menu::new(["class", "Class", none], vec![("Classes".into(), classes)], &options.class_name));
            here = here.without(&["class"]);
        }
        let units = engine.with_population(|curriculum, _| units(curriculum));
        menus.extend(Menu::new(["within", "Unit", "The whole course"], units, &options.within));
        Self {
            links,
            search: options.find.clone().unwrap_or_default(),
            search_keeps: address.kept.clone(),
            menus,
            menus_keep: here.without(&["within"]).kept,
        }
    }
}

/// By level, from the coarsest.
fn units(curriculum: &Curriculum) -> Vec<(String, Vec<String>)> {
    let mut room = MAX_CHOICES;
    let level = |depth| {
        let names: Vec<String> =
            curriculum.nodes_at(depth).iter().take(room).map(|&node| curriculum.node_name(node).into()).collect();
        room -= names.len();
        (curriculum.level_name(depth).into(), names)
    };
    (1..curriculum.finest()).map(level).collect()
}

/// The ways to a class, where not everyone can be one.
#[derive(Template)]
#[template(path = "classes.html")]
pub(super) struct ClassesSection {
    classes: Vec<Link>,
    has_more: bool,
    /// None in a saved page.
    everyone: Option<Link>,
    kept: Vec<(&'static str, String)>,
}

impl ClassesSection {
    pub fn new(context: &Context) -> Self {
        let (names, address) =
            (context.engine.state_reader().class_names(), context.address.without(&["class", "students"]));
        Self {
            classes: names.iter().take(MAX_CHOICES).map(|name| address.to("class", name)).collect(),
            has_more: names.len() > MAX_CHOICES,
            everyone: address.with("find", "").offer("Or tick them in the list of students"),
            kept: address.kept,
        }
    }
}
