//! `grainwise classes`

use std::{io::Write, path::PathBuf};

use super::{
    answers::some_of,
    context::{Context, StateArg},
    input::InputArgs,
    print,
};
use crate::{
    api::{ClassAccess, EditClass, ListClasses, SetClasses},
    types::{Class, Result},
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  grainwise classes --state state
  grainwise classes set 8b s001 s002 --state state
  grainwise classes load students.csv --column class=homeroom --state state

A class's token reads its students over HTTP, and nobody else.")]
pub(super) struct ClassesArgs {
    #[command(subcommand)]
    edit: Option<Edit>,
    #[command(flatten)]
    state: StateArg,
}

#[derive(clap::Subcommand)]
enum Edit {
    /// Make a class or replace its students, and print its token
    Set {
        /// The class
        name: String,
        /// All its students, who may be new
        #[arg(value_name = "STUDENT", required = true)]
        students: Vec<String>,
    },
    /// Do so for each class of a table with the columns `student` and `class`
    Load {
        /// The table
        file: PathBuf,
        #[command(flatten)]
        input: Box<InputArgs>,
    },
    /// Give a class a new token, and end its old one
    Token {
        /// The class
        name: String,
    },
    /// End a class's token
    Revoke {
        /// The class
        name: String,
    },
    /// Remove a class and its token; its students stay
    Remove {
        /// The class
        name: String,
    },
}

impl ClassesArgs {
    pub fn run(self, context: &Context, out: &mut dyn Write) -> Result<()> {
        let Some(edit) = self.edit else {
            let row = |Class { name, students }: &Class| [name.clone(), students.len().to_string(), some_of(students)];
            return print::either(
                out,
                context.json,
                &context.connect(&self.state)?.ask(ListClasses(None))?,
                |out, classes| print::table(out, &["class", "students", ""], classes.iter().map(row)),
            );
        };
        let state = context.connect_to_write(&self.state)?;
        let classes = match edit {
            Edit::Set { name, students } => state.ask(SetClasses(vec![Class { name, students }]))?,
            Edit::Load { file, input } => state.ask(SetClasses(context.reader(&input)?.read_classes(&file)?))?,
            Edit::Token { name } => vec![state.ask(EditClass::ReplaceToken(name))?],
            Edit::Revoke { name } => vec![state.ask(EditClass::RevokeToken(name))?],
            Edit::Remove { name } => vec![state.ask(EditClass::Remove(name))?],
        };
        let row = |ClassAccess { name, students, token }: &ClassAccess| {
            [name.clone(), students.len().to_string(), token.clone().unwrap_or("ended".into())]
        };
        print::either(out, context.json, &classes, |out, classes| {
            print::table(out, &["class", "students", "token"], classes.iter().map(row))
        })
    }
}
