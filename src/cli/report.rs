//! `grainwise report`

use std::{fs, io::Write, path::PathBuf};

use super::{
    context::{Context, StateArg},
    input::InputArgs,
    print,
};
use crate::{
    api::{GetPage, Who},
    report::PageOptions,
    types::{Error, Invalid, Result},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise report --state state --out overview.html
  grainwise report --state state --students class-8b.csv --out class-8b.html
  grainwise report --state state --student s001 --out s001.html")]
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
    /// The page to write [default: standard output]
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
        let listed = self.students.map(|path| context.students_in(&path, &self.input)).transpose()?;
        let who = listed.map(Who::Students).or(self.class.map(Who::Class)).unwrap_or_default();
        let options = PageOptions { student: self.student, ..PageOptions::default() };
        let page = context.connect(&self.state)?.ask(GetPage { who, options })?;
        match self.out {
            Some(path) => fs::write(&path, page).map_err(Error::io("write", &path)),
            None => out.write_all(page.as_bytes()).map_err(print::failed),
        }
    }
}
