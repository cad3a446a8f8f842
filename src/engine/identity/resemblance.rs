//! Telling which rows of many messages are new however those are grouped, so that only the rest need be judged one
//! message at a time. It errs on the side of doubt.

use super::{index::Access, intake::Intake, known::KnownResponses};
use crate::types::{Id, Result, StudentId, comparable_id};

impl Intake<'_> {
    /// Marks each row that something stored, or an earlier row, could make other than new.
    pub fn find_doubtful(&mut self, access: &mut dyn Access) -> Result<Vec<bool>> {
        let mut doubtful = vec![false; self.admissions.len()];
        let (mut rows, mut earlier_rows) = (Vec::new(), KnownResponses::default());
        access.turn(&mut |identity, histories| {
            for student in StudentId::all(self.students.len()) {
                let name = self.batch.students.get(student);
                let (number, is_erased) = (identity.students.find(name), identity.tombstones.erased(name).is_some());
                self.students[student] = number;
                rows.clear();
                rows.extend(self.rows_of(student));
                if let Some(number) = number {
                    let reach = identity.extent(number, histories)?.reach;
                    if rows.iter().any(|(_, row)| row.id != 0 || row.may_be_within(reach)) {
                        identity.read_responses(number, histories)?;
                    }
                }
                let stored = number.and_then(|number| identity.responses(number));
                let is_void = |id| {
                    identity.tombstones.is_void_id(id)
                        || (!self.voids.is_empty() && self.voids.contains(&comparable_id(id)))
                };
                earlier_rows.clear();
                for &(index, row) in &rows {
                    doubtful[index as usize] = is_erased
                        || stored.is_some_and(|stored| stored.resembles(&row))
                        || earlier_rows.resembles(&row)
                        || self.batch.id(index as usize).is_some_and(is_void);
                    earlier_rows.push(row);
                }
            }
            Ok(())
        })?;
        Ok(doubtful)
    }
}
