//! Reading what the commands print and write.

use std::{collections::HashMap, path::Path};

use serde_json::Value;

use crate::support::{Folder, copy_directory};

pub type Record = HashMap<String, String>;

/// A scratch folder with a copy of one of the fixtures' folders.
pub fn fixtures(name: &str) -> Folder {
    let folder = Folder::new();
    copy_directory(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name), &folder.path(""));
    folder
}

pub fn records(folder: &Folder, name: &str) -> Vec<Record> {
    csv::Reader::from_path(folder.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no finite number"))
}

pub fn has_note(result: &Value, words: &str) -> bool {
    list(&result["notes"]).iter().any(|note| note.as_str().unwrap().contains(words))
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
