//! Each skill's covariance: its block in the inverse of the full Hessian, `Λ` included, as in `glmer`.

use nalgebra::{Cholesky, DMatrix};
use wide::f32x4;

use super::{
    newton::BlockInverse,
    objective::{Coefficients, Objective, pack, unpack},
    student::{Link, Matrix, Vector},
};

/// With more skills than this the Hessian would take over 400 MB, and standard errors are approximate.
pub(super) const MAX_EXACT_SKILLS: usize = 5_000;
/// Columns to a panel. It is even, so a skill's two columns stay together.
const PANEL: usize = 128;
/// Stands in for a pivot that is not positive, which holds that parameter fixed.
const HELD_FIXED: f64 = 1e30;

pub(super) fn skill_covariances(objective: &Objective) -> Vec<Matrix> {
    let own_blocks = BlockInverse::new(objective).skills;
    if own_blocks.len() > MAX_EXACT_SKILLS {
        let shared = shared_covariance(objective);
        return own_blocks.iter().map(|own| own + shared).collect();
    }
    let mut hessian = Panels::hessian(objective);
    hessian.factorise();
    // Only a fit that stopped short of a minimum can leave a skill held fixed.
    let checked =
        |(full, own): (Matrix, Matrix)| if full.determinant() > 1e-12 * own.determinant() { full } else { own };
    hessian.inverse_blocks().zip(own_blocks).map(checked).collect()
}

/// The covariance of a shift in all skills at once, which only the students' prior opposes.
fn shared_covariance(objective: &Objective) -> Matrix {
    let count = objective.design.tallies.len();
    let column =
        |unit: Vector| unpack(&objective.curve(&pack((0..count).map(|_| unit), &Matrix::zeros()))).0.iter().sum();
    let curvature = Matrix::from_columns(&[column(Vector::x()), column(Vector::y())]);
    curvature.cholesky().map_or_else(Matrix::zeros, |root| root.inverse())
}

/// The lower half of a symmetric matrix, as panels of columns that each start at the diagonal. Working by panels turns
/// nearly all of the factorisation into matrix products.
struct Panels(Vec<DMatrix<f64>>);

impl Panels {
    fn hessian(objective: &Objective) -> Self {
        let blocks = &objective.derivatives.skill_blocks;
        let size = 2 * blocks.len() + 3;
        let panel = |start: usize| DMatrix::zeros(size - start, PANEL.min(size - start));
        let mut hessian = Self((0..size).step_by(PANEL).map(panel).collect());
        for (skill, block) in blocks.iter().enumerate() {
            let at = 2 * skill % PANEL;
            hessian.0[2 * skill / PANEL].fixed_view_mut::<2, 2>(at, at).copy_from(block);
        }
        hessian.add_students(objective);
        for row in size - 3..size {
            let values = objective.curve(&Coefficients::from_fn(size, |index, _| f64::from(index == row)));
            for column in 0..=row {
                hessian.0[column / PANEL][(row - column / PANEL * PANEL, column % PANEL)] = values[column];
            }
        }
        hessian
    }

    /// Adds how each student's effects tie their skills together. A vector's lanes are one 2×2 block.
    fn add_students(&mut self, objective: &Objective) {
        let lanes = |links: [Link; 4]| {
            let links = links.map(Link::to_array);
            std::array::from_fn::<_, 7, _>(|sum| f32x4::from(links.map(|link| link[sum] as f32)))
        };
        let (mut rows, mut columns) = (Vec::new(), Vec::new());
        for (student, cells) in objective.students_with_cells() {
            rows.clear();
            columns.clear();
            for cell in cells {
                let mut links = [Link::default(); 2];
                cell.push(&Vector::x(), &mut links[0]);
                cell.push(&Vector::y(), &mut links[1]);
                let back = links.map(|link| student.react(&objective.factor, &link, &Matrix::zeros()).link);
                rows.push((2 * cell.skill as usize, lanes([links[0], links[1], links[0], links[1]])));
                columns.push(lanes([back[0], back[0], back[1], back[1]]));
            }
            for (index, column) in columns.iter().enumerate() {
                self.add_column(column, &rows[index..]);
            }
        }
    }

    /// The first of `rows` is on the diagonal.
    fn add_column(&mut self, column: &[f32x4; 7], rows: &[(usize, [f32x4; 7])]) {
        let (panel, within) = (rows[0].0 / PANEL, rows[0].0 % PANEL);
        let height = self.0[panel].nrows();
        let (left, right) = self.0[panel].as_mut_slice()[within * height..].split_at_mut(height);
        for (row, sums) in rows {
            let block = (1..7).fold(sums[0] * column[0], |block, sum| block + sums[sum] * column[sum]);
            let block = block.to_array().map(f64::from);
            let at = row - panel * PANEL;
            let (left, right) = (&mut left[at..at + 2], &mut right[at..at + 2]);
            (left[0], left[1]) = (left[0] + block[0], left[1] + block[1]);
            (right[0], right[1]) = (right[0] + block[2], right[1] + block[3]);
        }
    }

    /// Replaces the matrix by its Cholesky factor, with the blocks on the diagonal inverted.
    fn factorise(&mut self) {
        for index in 0..self.0.len() {
            let (done, later) = self.0.split_at_mut(index + 1);
            let panel = &mut done[index];
            let (height, width) = panel.shape();
            let mut inverse = DMatrix::identity(width, width);
            if let Some(root) = Cholesky::new_with_substitute(panel.rows(0, width).into_owned(), HELD_FIXED) {
                root.l_dirty().solve_lower_triangular_mut(&mut inverse);
            }
            let below = panel.rows(width, height - width) * inverse.transpose();
            for (other, start) in later.iter_mut().zip((0..).step_by(PANEL)) {
                let across = below.rows(start, other.ncols()).transpose();
                other.gemm(-1.0, &below.rows(start, other.nrows()), &across, 1.0);
            }
            panel.rows_mut(0, width).copy_from(&inverse);
            panel.rows_mut(width, height - width).copy_from(&below);
        }
    }

    /// The 2×2 blocks on the diagonal of the factorised matrix's inverse.
    fn inverse_blocks(&self) -> impl Iterator<Item = Matrix> {
        (0..self.0.len()).flat_map(|first| {
            let mut solved = DMatrix::identity(self.0[first].nrows(), self.0[first].ncols());
            for (panel, start) in self.0[first..].iter().zip((0..).step_by(PANEL)) {
                let (height, width) = panel.shape();
                let top = panel.rows(0, width) * solved.rows(start, width);
                if height > width {
                    solved.rows_mut(start + width, height - width).gemm(
                        -1.0,
                        &panel.rows(width, height - width),
                        &top,
                        1.0,
                    );
                }
                solved.rows_mut(start, width).copy_from(&top);
            }
            (0..solved.ncols() / 2).map(move |skill| {
                let columns = solved.fixed_columns::<2>(2 * skill);
                columns.tr_mul(&columns)
            })
        })
    }
}
