//! The Laplace objective over all students: its value, gradient, and Hessian times a vector.

use nalgebra::{DVector, Matrix3, Vector3};

use super::{
    design::Design,
    student::{Cell, Link, LinkDerivatives, Matrix, StudentMode, Vector},
};

/// Each skill's intercept and slope, then the three entries of the lower triangular `Λ`.
pub(super) type Coefficients = DVector<f64>;

pub(super) fn pack(skills: impl Iterator<Item = Vector>, factor: &Matrix) -> Coefficients {
    let mut values: Vec<f64> = skills.flat_map(|skill| [skill.x, skill.y]).collect();
    values.extend(entries(factor).iter());
    values.into()
}

pub(super) fn unpack(parameters: &Coefficients) -> (Vec<Vector>, Matrix) {
    let (skills, factor) = parameters.as_slice().split_at(parameters.len() - 3);
    (
        skills.as_chunks().0.iter().copied().map(Vector::from).collect(),
        Matrix::new(factor[0], 0.0, factor[1], factor[2]),
    )
}

pub(super) fn entries(factor: &Matrix) -> Vector3<f64> {
    Vector3::new(factor.m11, factor.m21, factor.m22)
}

/// The objective at the parameters last given to [`Self::evaluate`].
pub(super) struct Objective<'a> {
    pub design: &'a Design,
    pub factor: Matrix,
    pub students: Vec<StudentMode>,
    pub derivatives: LinkDerivatives,
    pub log_likelihood: f64,
    /// What is minimised: the priors on doubtful skills, less the log likelihood.
    pub value: f64,
}

impl<'a> Objective<'a> {
    pub fn new(design: &'a Design) -> Self {
        let (students, derivatives) = (Vec::with_capacity(design.students().len()), LinkDerivatives::default());
        Self { design, factor: Matrix::zeros(), students, derivatives, log_likelihood: 0.0, value: 0.0 }
    }

    /// `starts` are guesses at the students' modes.
    pub fn evaluate(&mut self, parameters: &Coefficients, starts: impl Iterator<Item = Vector>) {
        let (skills, factor) = unpack(parameters);
        let priors = || skills.iter().zip(&self.design.precisions);
        let out = &mut self.derivatives;
        out.skill_gradients = priors().map(|(skill, &precision)| skill * precision).collect();
        out.skill_blocks = priors().map(|(_, &precision)| Matrix::identity() * precision).collect();
        out.factor_gradient = Matrix::zeros();
        out.cells.clear();
        self.students.clear();
        self.factor = factor;
        self.log_likelihood = 0.0;
        let mut chances = Vec::new();
        for (points, start) in self.design.students().zip(starts) {
            let (student, term) = StudentMode::solve(points, (&skills, &factor), start, &mut chances, out);
            self.students.push(student);
            self.log_likelihood -= term;
        }
        let penalty: f64 = priors().map(|(skill, precision)| 0.5 * precision * skill.norm_squared()).sum();
        self.value = penalty - self.log_likelihood;
    }

    pub fn gradient(&self) -> Coefficients {
        pack(self.derivatives.skill_gradients.iter().copied(), &self.derivatives.factor_gradient)
    }

    pub fn students_with_cells(&self) -> impl Iterator<Item = (&StudentMode, &[Cell])> {
        self.students.iter().scan(0, |start, student| {
            let cells = &self.derivatives.cells[std::mem::replace(start, student.cells_end)..student.cells_end];
            Some((student, cells))
        })
    }

    /// The Hessian times `change`, in time proportional to the cells.
    pub fn curve(&self, change: &Coefficients) -> Coefficients {
        let (d_skills, d_factor) = unpack(change);
        let blocks = self.derivatives.skill_blocks.iter();
        let mut skills: Vec<Vector> = blocks.zip(&d_skills).map(|(block, change)| block * change).collect();
        let mut factor = Matrix::zeros();
        for (student, cells) in self.students_with_cells() {
            let reaction = student.react(&self.factor, &link(cells, &d_skills), &d_factor);
            cells.iter().for_each(|cell| skills[cell.skill as usize] += cell.pull(&reaction.link));
            factor += reaction.factor;
        }
        pack(skills.into_iter(), &factor)
    }

    /// Each student's mode, and how far `change` would move it, to first order.
    pub fn modes_along(&self, change: &Coefficients) -> Vec<(Vector, Vector)> {
        let (d_skills, d_factor) = unpack(change);
        let shift = |student: &StudentMode, cells| student.react(&self.factor, &link(cells, &d_skills), &d_factor).mode;
        self.students_with_cells().map(|(student, cells)| (student.mode, shift(student, cells))).collect()
    }

    /// The Hessian's block for `Λ`.
    pub fn factor_block(&self) -> Matrix3<f64> {
        let units = [Matrix::new(1.0, 0.0, 0.0, 0.0), Matrix::new(0.0, 0.0, 1.0, 0.0), Matrix::new(0.0, 0.0, 0.0, 1.0)];
        let column = |unit: Matrix| {
            let shares =
                self.students.iter().map(|student| student.react(&self.factor, &Link::default(), &unit).factor);
            entries(&shares.sum())
        };
        Matrix3::from_columns(&units.map(column))
    }
}

#[inline]
fn link(cells: &[Cell], changes: &[Vector]) -> Link {
    let mut link = Link::default();
    cells.iter().for_each(|cell| cell.push(&changes[cell.skill as usize], &mut link));
    link
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::study::mixed::design::{Point, Points};

    /// Few points a student, where the log determinant matters most.
    fn small_design() -> Design {
        let point = |n: u32| Point { time: f64::from(n * 7 % 11), skill: n * n % 7 % 3, correct: n * 13 % 5 < 2 };
        Design::new(Points {
            all: (0..60).map(point).collect(),
            ends: (1..=15).map(|n| 4 * n).collect(),
            skill_count: 3,
        })
    }

    #[test]
    fn the_gradient_and_hessian_agree_with_finite_differences() {
        let design = small_design();
        let at = |parameters: &Coefficients| {
            let mut objective = Objective::new(&design);
            objective.evaluate(parameters, std::iter::repeat(Vector::zeros()));
            objective
        };
        let centre = Coefficients::from_vec(vec![0.3, -0.2, -0.8, 0.5, 1.1, 0.1, 1.4, -0.6, 0.9]);
        let here = at(&centre);
        for index in 0..centre.len() {
            let unit = Coefficients::from_fn(centre.len(), |row, _| f64::from(row == index));
            let (above, below) = (at(&(&centre + &unit * 1e-3)), at(&(&centre - &unit * 1e-3)));
            assert!(((above.value - below.value) / 2e-3 - here.gradient()[index]).abs() < 1e-4);
            assert!(((above.gradient() - below.gradient()) / 2e-3 - here.curve(&unit)).amax() < 1e-4);
        }
    }
}
