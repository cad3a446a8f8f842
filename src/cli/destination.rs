//! Where `--predictions` go.

use std::{fs::File, io::Write, path::Path};

use crate::types::{Error, Invalid, Result, TableWriter, TextWriter};

#[derive(Clone, Copy)]
pub(super) enum Destination<'a> {
    Nowhere,
    StandardOutput,
    File(&'a Path),
}

impl<'a> Destination<'a> {
    pub fn of_predictions<'i>(path: Option<&'a Path>, mut inputs: impl Iterator<Item = &'i Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Nowhere) };
        match path.canonicalize() {
            _ if path == "-" => Ok(Self::StandardOutput),
            Ok(output) if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == output)) => {
                Err(Invalid::path(&output)
                    .error(format!("--predictions would overwrite the input {}; name another file", output.display())))
            }
            _ => Ok(Self::File(path)),
        }
    }

    /// A file is CSV, whatever the results are.
    pub fn write<T>(
        self,
        as_json: bool,
        out: &mut dyn Write,
        write: impl FnOnce(Option<&mut dyn TableWriter>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Nowhere => write(None),
            Self::StandardOutput => write(Some(&mut TextWriter::new(out, as_json))),
            Self::File(path) => {
                write(Some(&mut TextWriter::csv(&mut File::create(path).map_err(Error::io("create", path))?)))
            }
        }
    }

    /// The results make way for the predictions.
    pub fn for_results<'w>(self, out: &'w mut dyn Write, errors: &'w mut dyn Write) -> &'w mut dyn Write {
        if let Self::StandardOutput = self { errors } else { out }
    }
}
