//! Errors as Python's exceptions, in the same words.

use pyo3::{PyErr, Python};

use crate::types::{Error, on_one_line};

mod exceptions {
    pyo3::import_exception!(grainwise._errors, Error);
    pyo3::import_exception!(grainwise._errors, InputError);
    pyo3::import_exception!(grainwise._errors, NotFoundError);
    pyo3::import_exception!(grainwise._errors, StateError);
}

const FLAGS: &str = r#"In Python a flag is a keyword: --pass-mark 0.5 is pass_mark=0.5, and --column student=pupil is columns={"student": "pupil"}."#;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string().lines().map(on_one_line).collect::<Vec<_>>().join("\n");
        let names_flag = message.contains(" --");
        let exception = match error {
            Error::NotFound(_) => exceptions::NotFoundError::new_err(message),
            _ if error.is_bad_input() => exceptions::InputError::new_err(message),
            Error::Locked(_) | Error::Storage(_) | Error::Damaged(_) | Error::Halted(_) | Error::Io { .. } => {
                exceptions::StateError::new_err(message)
            }
            _ => exceptions::Error::new_err(message),
        };
        if names_flag {
            Python::attach(|py| _ = exception.add_note(py, FLAGS));
        }
        exception
    }
}
