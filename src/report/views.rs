//! Which sections each view has.

use super::{
    class::{ClassSection, MAX_ROWS},
    content::ContentSection,
    context::Context,
    health::{HealthSection, is_held_up},
    layout::Page,
    model::ModelSection,
    navigation::{ClassesSection, Navigation},
    options::{PageOptions, PageView},
    search::SearchSection,
    student::StudentSection,
};
use crate::types::Result;

pub(super) fn frame(context: &Context) -> Page {
    Page {
        as_of: Some(context.now),
        navigation: context.options.links.then(|| Navigation::new(context)),
        is_live: context.options.links && context.options.live.is_some(),
        ..Page::default()
    }
}

pub(super) fn compose(context: &Context) -> Result<Page> {
    let (options, mut page) = (context.options, frame(context));
    let PageOptions { find, item, skill, student, within, view, class, class_name, class_only, .. } = options;
    let in_unit = |title: String| within.iter().fold(title, |title, unit| format!("{title}: {unit}"));
    let is_chosen = view.is_some() || student.is_some() || class.is_some() || class_name.is_some() || within.is_some();
    if let Some(text) = find {
        page.title = if text.trim().is_empty() { "Students".into() } else { format!("Search for “{text}”") };
        page.add(SearchSection::new(context, text)?);
    } else if options.is_about_content() && !class_only {
        let named = item
            .iter()
            .map(|name| format!("Item {name}"))
            .chain(skill.iter().map(|name| format!("Skill {name}")))
            .next();
        page.title = named.unwrap_or_else(|| in_unit("Content".into()));
        page.add(ContentSection::new(context)?);
    } else if (*view == Some(PageView::Overview) || !is_chosen) && !class_only {
        page.title = "Overview".into();
        overview(context, &mut page)?;
    } else {
        let class_title =
            class_name.as_ref().filter(|_| class.is_none()).map_or("Class".into(), |name| format!("Class {name}"));
        page.title = in_unit(student.as_ref().map_or(class_title, |name| format!("Student {name}")));
        if is_held_up(context) {
            page.messages.push((
                "alarm",
                "Some new answers are not being taken in, so this may be out of date. Tell the operator.".into(),
            ));
        }
        for_teacher(context, &mut page)?;
    }
    Ok(page)
}

fn overview(context: &Context, page: &mut Page) -> Result<()> {
    let status = context.engine.status();
    page.add(HealthSection::new(context, &status)?);
    if status.responses == 0 {
        return Ok(());
    }
    // Where the reader has not asked for the overview by name, the class is likely what they came for.
    if context.options.view.is_none() {
        class(context, page)?;
    }
    page.add(ModelSection::new(context, &status)?);
    if !context.options.links {
        page.add(ContentSection::new(context)?);
    }
    Ok(())
}

/// A served page shows a student alone, since it links to their class.
fn for_teacher(context: &Context, page: &mut Page) -> Result<()> {
    let PageOptions { student, class: listed, class_name, links, .. } = context.options;
    let Some(student) = student else { return class(context, page) };
    page.add(StudentSection::new(context, student)?);
    if !links && (listed.is_some() || class_name.is_some()) { class(context, page) } else { Ok(()) }
}

fn class(context: &Context, page: &mut Page) -> Result<()> {
    let Context { engine, options, .. } = context;
    match (&options.class, &options.class_name) {
        (Some(students), _) => page.add(ClassSection::new(context, students)?),
        (None, Some(name)) => page.add(ClassSection::new(context, &engine.class_named(name)?.students)?),
        (None, None) if engine.student_count() <= MAX_ROWS => page.add(ClassSection::new(context, &engine.students())?),
        (None, None) => page.add(ClassesSection::new(context)),
    }
    Ok(())
}
