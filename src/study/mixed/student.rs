//! One student's term of the Laplace objective, with its exact first and second derivatives.
//!
//! A student's effects are `u = Λb` with `b` standard normal, so a singular covariance `ΛΛ'` is no special case. With
//! `z = (1, time)` and `w = p(1 − p)`, the term is `−log likelihood + |b|²/2 + log det(M)/2` at the mode of `b`, where
//! `M = I + Λ'AΛ` and `A = Σ w zz'`. Sums like `A` are kept as moments: `Σ w`, `Σ w·time`, `Σ w·time²`.

use nalgebra::{Matrix2, Vector2};

use super::design::Point;

pub(super) type Vector = Vector2<f64>;
pub(super) type Matrix = Matrix2<f64>;

/// The search for a mode ends at this squared distance from it, in posterior sds.
const MODE_TOLERANCE: f64 = 1e-17;
const MODE_STEPS: usize = 100;

#[inline]
fn add_moments<const N: usize>(sums: &mut [f64; N], mut value: f64, time: f64) {
    for sum in sums {
        *sum += value;
        value *= time;
    }
}

#[inline]
pub(super) fn square([first, cross, second]: [f64; 3]) -> Matrix {
    Matrix::new(first, cross, cross, second)
}

/// `Σ v·zz'·(z'shift)` from the moments of `v`.
#[inline]
fn along(moments: &[f64; 4], shift: &Vector) -> [f64; 3] {
    std::array::from_fn(|power| moments[power] * shift.x + moments[power + 1] * shift.y)
}

/// `Σ v·z·(z'Fz)` from the moments of `v` and the coefficients of the polynomial `z'Fz`.
#[inline]
fn against(moments: &[f64; 4], form: &[f64; 3]) -> Vector {
    Vector::from_fn(|power, _| moments[power] * form[0] + moments[power + 1] * form[1] + moments[power + 2] * form[2])
}

#[inline]
fn polynomial(form: &Matrix) -> [f64; 3] {
    [form.m11, form.m12 + form.m21, form.m22]
}

/// The inverse of `M`, and its determinant, which is at least 1.
#[inline]
fn invert(matrix: &Matrix) -> (Matrix, f64) {
    let determinant = (matrix.m11 * matrix.m22 - matrix.m12 * matrix.m21).max(1.0);
    (square([matrix.m22, -matrix.m12, matrix.m11]) / determinant, determinant)
}

/// A student's likelihood at one value of their effects.
struct Likelihood {
    loss: f64,
    residual: [f64; 2],
    weight: [f64; 3],
}

/// Also leaves each point's chance of a right answer in `chances`.
fn pass(points: &[Point], skills: &[Vector], effects: Vector, chances: &mut [f64]) -> Likelihood {
    let mut sums = Likelihood { loss: 0.0, residual: [0.0; 2], weight: [0.0; 3] };
    // One logarithm serves many points: a product of 512 factors of at most 2 cannot overflow.
    for (points, chances) in points.chunks(512).zip(chances.chunks_mut(512)) {
        for (point, logit) in points.iter().zip(chances.iter_mut()) {
            let line = skills[point.skill as usize] + effects;
            let value = line.x + line.y * point.time;
            sums.loss += (value * (1.0 - 2.0 * f64::from(point.correct))).max(0.0);
            *logit = (-value.abs()).exp().copysign(value);
        }
        let mut product = 1.0;
        for (point, chance) in points.iter().zip(chances) {
            let total = 1.0 + chance.abs();
            let likelier = 1.0 / total;
            add_moments(&mut sums.weight, chance.abs() * likelier * likelier, point.time);
            *chance = 0.5 + (likelier - 0.5).copysign(*chance);
            add_moments(&mut sums.residual, *chance - f64::from(point.correct), point.time);
            product *= total;
        }
        sums.loss += product.ln();
    }
    sums
}

/// Newton's method with step halving, on a strictly convex function.
fn find_mode(
    points: &[Point],
    skills: &[Vector],
    factor: &Matrix,
    start: Vector,
    chances: &mut [f64],
) -> (Vector, Likelihood) {
    let mut mode = start;
    let mut here = pass(points, skills, factor * mode, chances);
    for _ in 0..MODE_STEPS {
        let gradient = factor.tr_mul(&Vector::from(here.residual)) + mode;
        let mut step = invert(&(Matrix::identity() + factor.tr_mul(&square(here.weight)) * factor)).0 * gradient;
        let distance = step.dot(&gradient);
        if distance < MODE_TOLERANCE || !distance.is_finite() {
            break;
        }
        let bound = (here.loss + 0.5 * mode.norm_squared()) * (1.0 + 1e-12) + 1e-12;
        loop {
            here = pass(points, skills, factor * (mode - step), chances);
            if here.loss + 0.5 * (mode - step).norm_squared() <= bound || step.norm_squared() < 1e-30 {
                break;
            }
            step *= 0.5;
        }
        mode -= step;
    }
    (mode, here)
}

/// How one student's points on one skill enter the Hessian. Single precision halves the fit's memory.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub skill: u32,
    weight: [f32; 3],
    skew: [f32; 4],
    bend: [f32; 3],
}

/// The seven sums through which a change in the skills' effects reaches a student, or the seven that come back.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    weight: Vector,
    skew: [f64; 3],
    bend: Vector,
}

impl Link {
    pub fn to_array(self) -> [f64; 7] {
        [self.weight.x, self.weight.y, self.skew[0], self.skew[1], self.skew[2], self.bend.x, self.bend.y]
    }
}

impl Cell {
    /// Adds what a change in the skill's effects does to the student.
    #[inline]
    pub fn push(&self, change: &Vector, link: &mut Link) {
        link.weight += square(self.weight.map(f64::from)) * change;
        link.bend += square(self.bend.map(f64::from)) * change;
        let skew = along(&self.skew.map(f64::from), change);
        link.skew = std::array::from_fn(|power| link.skew[power] + skew[power]);
    }

    /// The transpose of [`Self::push`].
    #[inline]
    pub fn pull(&self, link: &Link) -> Vector {
        square(self.weight.map(f64::from)) * link.weight
            + square(self.bend.map(f64::from)) * link.bend
            + against(&self.skew.map(f64::from), &link.skew)
    }
}

/// Where a student adds their share of the derivatives.
#[derive(Default)]
pub(super) struct LinkDerivatives {
    pub skill_gradients: Vec<Vector>,
    pub factor_gradient: Matrix,
    /// Each skill's own block of the Hessian, before the students' effects are allowed to follow.
    pub skill_blocks: Vec<Matrix>,
    pub cells: Vec<Cell>,
}

/// A student at their mode.
pub(super) struct StudentMode {
    /// `b`.
    pub mode: Vector,
    /// Where their cells end.
    pub cells_end: usize,
    /// `M⁻¹`.
    inverse: [f64; 3],
    /// `Σ (p − y)·z`.
    residual: Vector,
    /// Moments of `w`, and of its derivative in the logit.
    weight: [f64; 3],
    skew: [f64; 4],
    /// The Lagrange multiplier that holds `b` at the mode: `M⁻¹` times the gradient of `log det(M)/2` in `b`.
    multiplier: Vector,
    /// Moments of the Lagrangian's first and second derivatives in each logit.
    slope: Vector,
    bend: [f64; 3],
}

/// How a student answers a change in the parameters.
pub(super) struct Reaction {
    /// Their share of the Hessian times that change: for the skills, to be pulled through each cell, and for `Λ`.
    pub link: Link,
    pub factor: Matrix,
    /// The change in their mode.
    pub mode: Vector,
}

impl StudentMode {
    /// Finds the mode from `start`, adds the derivatives to `out`, and returns the student with their term.
    pub fn solve(
        points: &[Point],
        (skills, factor): (&[Vector], &Matrix),
        start: Vector,
        chances: &mut Vec<f64>,
        out: &mut LinkDerivatives,
    ) -> (Self, f64) {
        chances.resize(points.len(), 0.0);
        let (mode, Likelihood { loss, residual, weight }) = find_mode(points, skills, factor, start, chances);
        let (inverse, determinant) = invert(&(Matrix::identity() + factor.tr_mul(&square(weight)) * factor));
        let mut skew = [0.0; 4];
        for (point, p) in points.iter().zip(chances.iter()) {
            add_moments(&mut skew, p * (1.0 - p) * (1.0 - 2.0 * p), point.time);
        }
        let half_variance = polynomial(&(0.5 * factor * inverse * factor.transpose()));
        let mut student = Self {
            mode,
            cells_end: 0,
            inverse: [inverse.m11, inverse.m12, inverse.m22],
            residual: residual.into(),
            weight,
            skew,
            multiplier: inverse * factor.tr_mul(&against(&skew, &half_variance)),
            slope: Vector::zeros(),
            bend: [0.0; 3],
        };
        student.add_cells(points, chances, (half_variance, factor * student.multiplier), out);
        out.factor_gradient += student.slope * mode.transpose() + square(weight) * factor * inverse
            - student.residual * student.multiplier.transpose();
        (student, loss + 0.5 * (mode.norm_squared() + determinant.ln()))
    }

    fn add_cells(
        &mut self,
        points: &[Point],
        chances: &[f64],
        (spread, pull): ([f64; 3], Vector),
        out: &mut LinkDerivatives,
    ) {
        let mut chances = chances.iter();
        for run in points.chunk_by(|one, next| one.skill == next.skill) {
            let (mut slope, mut weight, mut skew, mut bend) = ([0.0; 2], [0.0; 3], [0.0; 4], [0.0; 3]);
            for (&Point { time, correct, .. }, p) in run.iter().zip(&mut chances) {
                let w = p * (1.0 - p);
                let (third, fourth) = (w * (1.0 - 2.0 * p), w * (1.0 - 6.0 * w));
                let (spread, pull) = (spread[0] + time * (spread[1] + time * spread[2]), pull.x + time * pull.y);
                add_moments(&mut slope, p - f64::from(correct) + third * spread - w * pull, time);
                add_moments(&mut weight, w, time);
                add_moments(&mut skew, third, time);
                add_moments(&mut bend, w + fourth * spread - third * pull, time);
            }
            let skill = run[0].skill;
            out.skill_gradients[skill as usize] += Vector::from(slope);
            out.skill_blocks[skill as usize] += square(bend);
            self.slope += Vector::from(slope);
            self.bend = std::array::from_fn(|power| self.bend[power] + bend[power]);
            let narrow = |sum: f64| sum as f32;
            out.cells.push(Cell { skill, weight: weight.map(narrow), skew: skew.map(narrow), bend: bend.map(narrow) });
        }
        self.cells_end = out.cells.len();
    }

    /// The covariance of the student's effects, given the parameters.
    pub fn covariance(&self, factor: &Matrix) -> Matrix {
        factor * square(self.inverse) * factor.transpose()
    }

    /// Follows a change in the skills (as `link`) and in `Λ` forward to the mode and `M`, then back to the gradient.
    #[inline]
    pub fn react(&self, factor: &Matrix, link: &Link, d_factor: &Matrix) -> Reaction {
        let (weight, inverse) = (square(self.weight), square(self.inverse));
        let weighted = weight * factor;

        let direct = d_factor * self.mode;
        let d_mode = -inverse * (factor.tr_mul(&(link.weight + weight * direct)) + d_factor.tr_mul(&self.residual));
        let d_effects = direct + factor * d_mode;
        let d_residual = link.weight + weight * d_effects;
        let d_weighted = (square(link.skew) + square(along(&self.skew, &d_effects))) * factor;
        let d_precision = d_factor.tr_mul(&weighted) + weighted.tr_mul(d_factor) + factor.tr_mul(&d_weighted);

        let by_precision = -0.5 * inverse * d_precision * inverse;
        let by_weight = polynomial(&((factor * by_precision + d_factor * inverse) * factor.transpose()));
        let by_residual = -d_factor * self.multiplier;
        let by_effects =
            square(self.bend) * d_effects + link.bend + against(&self.skew, &by_weight) + weight * by_residual;
        let by_gradient = -inverse * (factor.tr_mul(&by_effects) + d_mode + d_factor.tr_mul(&self.slope));
        let by_factor = (by_effects + weighted * by_gradient) * self.mode.transpose()
            + self.slope * d_mode.transpose()
            + 2.0 * weighted * by_precision
            + (weight * d_factor + d_weighted) * inverse
            - d_residual * self.multiplier.transpose()
            + self.residual * by_gradient.transpose();
        let link = Link { weight: by_residual + factor * by_gradient, skew: by_weight, bend: d_effects };
        Reaction { link, factor: by_factor, mode: d_mode }
    }
}
