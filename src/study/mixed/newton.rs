//! Newton's method on the Laplace objective. Conjugate gradients find each step, so no large matrix is formed.

use std::iter::repeat;

use nalgebra::{Matrix3, Vector3};

use super::{
    Ending, Stop,
    objective::{Coefficients, Objective, entries, pack, unpack},
    student::{Matrix, Vector},
};
use crate::types::{Result, progress};

/// The fit has converged when a Newton step promises less log likelihood than this.
const TOLERANCE: f64 = 1e-7;
const MAX_STEPS: usize = 200;
const MAX_HALVINGS: usize = 30;
const MAX_CONJUGATE_STEPS: usize = 200;
/// The most that one step moves any parameter, beyond its own size. Newton's guess is poor further out.
const MAX_MOVE: f64 = 3.0;

/// Leaves `objective` evaluated at the parameters returned.
pub(super) fn minimise(objective: &mut Objective) -> Result<(Coefficients, Ending)> {
    let mut parameters = start(objective);
    let mut ending = Ending { stop: Stop::StepLimit, steps: 0, evaluations: 2, remaining_gain: 0.0 };
    while ending.steps < MAX_STEPS {
        progress::check()?;
        progress::advance(1);
        let gradient = objective.gradient();
        let step = newton_step(objective, &gradient);
        ending.remaining_gain = -0.5 * gradient.dot(&step);
        // Rounding in a sum over millions of points hides any smaller gain.
        if ending.remaining_gain < TOLERANCE.max(1e-12 * objective.value) {
            ending.stop = Stop::Converged;
            break;
        }
        if !descend(objective, &mut parameters, step, &mut ending.evaluations) {
            ending.stop = Stop::Stalled;
            break;
        }
        ending.steps += 1;
    }
    Ok((parameters, ending))
}

/// A guess, improved by one EM update of the covariance. A part of `Λ` that the data cannot show starts at zero, where
/// its gradient vanishes, and so stays there.
fn start(objective: &mut Objective) -> Coefficients {
    let design = objective.design;
    let repeated = f64::from(design.students().any(|points| points.len() > 1));
    let guess = Matrix::new(0.8, 0.0, 0.0, 0.3 * f64::from(design.times_vary)) * repeated;
    objective.evaluate(&pack(design.first_guess(), &guess), repeat(Vector::zeros()));
    let effects: Vec<Vector> = objective.students.iter().map(|student| guess * student.mode).collect();
    let moments =
        objective.students.iter().zip(&effects).map(|(student, u)| student.covariance(&guess) + u * u.transpose());
    let factor = (moments.sum::<Matrix>() / effects.len() as f64).cholesky().map_or(guess, |root| root.unpack());
    let parameters = pack(design.first_guess(), &factor);
    let starts = effects.iter().map(|effects| factor.solve_lower_triangular(effects).unwrap_or_default());
    objective.evaluate(&parameters, starts);
    parameters
}

/// Takes as much of `step` as lowers the objective, and says whether any did.
fn descend(
    objective: &mut Objective,
    parameters: &mut Coefficients,
    mut step: Coefficients,
    evaluations: &mut usize,
) -> bool {
    step /= step.zip_fold(parameters, 1.0, |most: f64, step, at| most.max(step.abs() / (MAX_MOVE + at.abs())));
    let (value, promised) = (objective.value, objective.gradient().dot(&step));
    let modes = objective.modes_along(&step);
    for share in (0..MAX_HALVINGS).map(|halvings| 0.5_f64.powi(halvings as i32)) {
        let trial = &*parameters + &step * share;
        objective.evaluate(&trial, modes.iter().map(|(mode, shift)| mode + shift * share));
        *evaluations += 1;
        if objective.value <= value + 0.01 * share * promised {
            *parameters = trial;
            return true;
        }
    }
    objective.evaluate(parameters, modes.iter().map(|&(mode, _)| mode));
    false
}

/// Solves `Hessian · step = −gradient`, the more closely the nearer the optimum. Where the objective curves downward,
/// the step goes downhill that way instead.
fn newton_step(objective: &Objective, gradient: &Coefficients) -> Coefficients {
    let blocks = BlockInverse::new(objective);
    let mut step = Coefficients::zeros(gradient.len());
    let mut residual = -gradient;
    let mut direction = blocks.times(&residual);
    let mut size = residual.dot(&direction);
    let enough = (size * (1e-4 * size).clamp(1e-8, 1e-4)).max(1e-20);
    for _ in 0..MAX_CONJUGATE_STEPS {
        if size <= enough {
            break;
        }
        let curved = objective.curve(&direction);
        let curvature = direction.dot(&curved);
        let length = size / curvature.abs().max(1e-9 * size);
        step.axpy(length, &direction, 1.0);
        if curvature <= 1e-9 * size {
            break;
        }
        residual.axpy(-length, &curved, 1.0);
        let scaled = blocks.times(&residual);
        let next_size = residual.dot(&scaled);
        direction.axpy(1.0, &scaled, next_size / size);
        size = next_size;
    }
    step
}

/// The preconditioner: inverses of the Hessian's diagonal blocks, made positive definite.
pub(super) struct BlockInverse {
    pub skills: Vec<Matrix>,
    factor: Matrix3<f64>,
}

impl BlockInverse {
    pub fn new(objective: &Objective) -> Self {
        let invert = |value: f64| 1.0 / value.abs().max(1e-6);
        let skill = |block: &Matrix| {
            let mut eigen = block.symmetric_eigen();
            eigen.eigenvalues = eigen.eigenvalues.map(invert);
            eigen.recompose()
        };
        let mut factor = objective.factor_block().symmetric_eigen();
        factor.eigenvalues = factor.eigenvalues.map(invert);
        Self { skills: objective.derivatives.skill_blocks.iter().map(skill).collect(), factor: factor.recompose() }
    }

    fn times(&self, vector: &Coefficients) -> Coefficients {
        let (skills, factor) = unpack(vector);
        let factor: Vector3<f64> = self.factor * entries(&factor);
        let skills = self.skills.iter().zip(skills).map(|(block, skill)| block * skill);
        pack(skills, &Matrix::new(factor.x, 0.0, factor.y, factor.z))
    }
}
