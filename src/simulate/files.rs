//! A simulation as the four CSV files that the other commands read. No simulated name needs quoting.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    path::Path,
};

use super::{simulation::Simulation, student::ATTRIBUTES};
use crate::types::{Error, Invalid, Result, SkillsTable};

type Out = BufWriter<File>;

impl Simulation {
    /// Writes `skills.csv`, `exam.csv`, `students.csv` and `events.csv` into a folder, which is made if need be.
    ///
    /// An earlier simulation's files are replaced. Other files of those names are an error, and stay as they are.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        refuse_real_data(folder)?;
        fs::create_dir_all(folder).map_err(Error::io("make", folder))?;
        let write = |name: &str, fill: &dyn Fn(&mut Out) -> io::Result<()>| {
            let path = folder.join(name);
            let mut out = BufWriter::with_capacity(1 << 16, File::create(&path).map_err(Error::io("make", &path))?);
            fill(&mut out).and_then(|()| out.flush()).map_err(Error::io("write", &path))
        };
        write("students.csv", &|out| self.write_students(out))?;
        write("skills.csv", &|out| write_table(&self.skills(), out))?;
        write("exam.csv", &|out| write_table(&self.exam_table(), out))?;
        write("events.csv", &|out| self.write_events(out))
    }

    fn write_students(&self, out: &mut Out) -> io::Result<()> {
        out.write_all(students_header().as_bytes())?;
        (0..self.options.students).map(|number| self.student(number).row()).try_for_each(|row| {
            let values: Vec<&str> = row.values.iter().map(|value| value.as_deref().unwrap_or_default()).collect();
            writeln!(out, "{},{},{}", row.student, values.join(","), row.score.unwrap_or_default())
        })
    }

    fn write_events(&self, out: &mut Out) -> io::Result<()> {
        writeln!(out, "student,item,time,correct")?;
        self.answers().try_for_each(|(time, answer)| {
            let (student, item) = (self.student_name(answer.student), &self.course.items[answer.item as usize].name);
            writeln!(out, "{student},{item},{},{}", time.0 / 1000, u8::from(answer.correct))
        })
    }
}

fn students_header() -> String {
    format!("student,{},score\n", ATTRIBUTES.join(","))
}

fn refuse_real_data(folder: &Path) -> Result<()> {
    let mut start = students_header().into_bytes();
    let read = File::open(folder.join("students.csv")).and_then(|mut file| file.read_exact(&mut start));
    let is_simulated = read.is_ok() && start == students_header().as_bytes();
    let mut paths = ["events.csv", "skills.csv", "students.csv", "exam.csv"].into_iter().map(|name| folder.join(name));
    match paths.find(|path| path.exists()) {
        Some(path) if !is_simulated => Err(Invalid::path(&path).error(format!(
            "{} is not from an earlier simulation, and would be overwritten; choose another folder",
            path.display()
        ))),
        _ => Ok(()),
    }
}

fn write_table(table: &SkillsTable, out: &mut Out) -> io::Result<()> {
    let scaffolded = table.rows.iter().any(|row| row.scaffold_of.is_some());
    writeln!(out, "item,{}{}", table.levels.join(","), if scaffolded { ",scaffold_of" } else { "" })?;
    table.rows.iter().try_for_each(|row| {
        let original = scaffolded.then(|| format!(",{}", row.scaffold_of.as_deref().unwrap_or_default()));
        writeln!(out, "{},{}{}", row.item, row.nodes.join(","), original.unwrap_or_default())
    })
}
