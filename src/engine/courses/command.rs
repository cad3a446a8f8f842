//! Every change of a state other than a response.

use std::any::Any;

use serde::{Deserialize, Serialize};

use crate::{
    engine::state::Options,
    model::{Override, Parameters, Within},
    types::{Class, Error, Result, Time},
};

/// Whatever is random, or depends on estimates, has been settled, so each replica does the same with it. Topics keep
/// these as JSON, which later releases must go on reading.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Command {
    Void {
        student: String,
        id: String,
    },
    VoidIds(Vec<String>),
    Pin {
        student: String,
        level: Option<String>,
    },
    Override {
        student: String,
        node: String,
        status: Option<Override>,
    },
    Reset {
        student: String,
        within: Within,
    },
    /// `skills` is their key.
    Place {
        student: String,
        skills: String,
    },
    Merge {
        from: String,
        into: String,
    },
    Freeze(bool),
    ResetItem(String),
    ImportParameters(Parameters),
    Reconfigure(Box<Options>),
    Rebuild(Box<Options>),
    /// As `Reconfigure`, of a course that is made if need be.
    Open(Box<Options>),
    Erase {
        students: Vec<String>,
        inactive_since: Option<Time>,
    },
    /// Each with a token, in case it has none.
    SetClasses(Vec<(Class, String)>),
    SetClassToken {
        class: String,
        token: Option<String>,
    },
    RemoveClass(String),
}

/// What the method of `Engine` that gave the command returns.
pub(crate) struct Reply(Box<dyn Any + Send>);

impl Reply {
    pub fn new(value: impl Send + 'static) -> Self {
        Self(Box::new(value))
    }

    pub fn take<T: 'static>(self) -> Result<T> {
        self.0.downcast().map(|value| *value).map_err(|_| Error::Internal("a change got another's reply".into()))
    }
}

impl Command {
    /// One that is not is repeated whole after a crash, and then does only what was left.
    pub fn is_one_write(&self) -> bool {
        !matches!(self, Self::VoidIds(_) | Self::ImportParameters(_) | Self::Erase { .. })
    }
}
