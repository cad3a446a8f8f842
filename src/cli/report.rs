//! `grainwise report`

use std::{fs, io::Write, path::PathBuf};

use super::{
    context::{Context, StateArg},
    input::InputArgs,
    print,
};
use crate::{
    api::GetPage,
    report::{PageOptions, PageView},
    types::{Error, Invalid, Result},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise report --state state --out overview.html
  grainwise report --state state --students class-8b.csv --within geometry --out class-8b.html
  grainwise report --state state --student s001 --out s001.html
  grainwise report --state state --view content --out content.html")]
pub(super) struct ReportArgs {
    #[command(flatten)]
    state: StateArg,
    /// A table whose `student` column lists a class [default: everyone, if they are at most 200]
    #[arg(long, value_name = "FILE")]
    students: Option<PathBuf>,
    /// A class, by its name
    #[arg(long, value_name = "NAME", conflicts_with = "students")]
    class: Option<String>,
    /// Show one student in detail
    #[arg(long)]
    student: Option<String>,
    /// Only this unit: a node of any level
    #[arg(long, value_name = "NODE")]
    within: Option<String>,
    /// Only this part of the page
    #[arg(long, conflicts_with = "student")]
    view: Option<PageView>,
    /// Look up one item
    #[arg(long, conflicts_with_all = ["student", "view", "skill"])]
    item: Option<String>,
    /// Look up one skill
    #[arg(long, conflicts_with_all = ["student", "view"])]
    skill: Option<String>,
    /// Which page of a long list
    #[arg(long, value_name = "NUMBER")]
    page: Option<usize>,
    /// The page to write [default: -, standard output]
    #[arg(long, value_name = "FILE.html")]
    out: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

impl ReportArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let resolved = |path: &Option<PathBuf>| path.as_ref()?.canonicalize().ok();
        if resolved(&self.out).is_some_and(|page| Some(page) == resolved(&self.students)) {
            return Err(Invalid::Argument.error("--out would overwrite the students table; name another file"));
        }
        let Self { class: class_name, student, within, view, item, skill, page, .. } = self;
        let class = self.students.map(|path| context.students_in(&path, &self.input)).transpose()?;
        let options =
            PageOptions { class, class_name, student, within, view, item, skill, page, ..PageOptions::default() };
        let page = context.connect(&self.state)?.ask(GetPage(options))?;
        match self.out.filter(|path| path != "-") {
            Some(path) => fs::write(&path, page).map_err(Error::io("write", &path)),
            None => out.write_all(page.as_bytes()).map_err(print::failed),
        }
    }
}
