//! Affine forms: Comba and Stolfi, "Affine Arithmetic and its Applications to Computer Graphics" (1993).

use super::Causes;

/// Bounds the relative error of one [`Form::plus`], with room for that of computing the bound itself.
const ROUNDING: f64 = 8.0 * f64::EPSILON;
/// Bounds what underflow can lose.
pub const TINY: f64 = 1e-200;

/// A real number that is within `slack` of `centre + weights * unknowns`, where each unknown lies between -1 and 1.
/// After an overflow its ends are NaN or infinite, and so prove nothing.
#[derive(Clone, Default)]
pub struct Form {
    pub centre: f64,
    pub weights: Vec<f64>,
    pub slack: f64,
    /// The decisions that it rests on.
    pub causes: Causes,
}

impl Form {
    pub fn constant(centre: f64) -> Form {
        Form { centre, ..Form::default() }
    }

    /// Any number between the two, by means of the unknown with this index.
    pub fn between([lo, hi]: [f64; 2], unknown: usize) -> Form {
        let mut weights = vec![0.0; unknown + 1];
        weights[unknown] = hi / 2.0 - lo / 2.0;
        Form { centre: lo / 2.0 + hi / 2.0, weights, slack: ROUNDING * lo.abs().max(hi.abs()) + TINY, causes: 0 }
    }

    pub fn because(self, causes: Causes) -> Form {
        Form { causes: self.causes | causes, ..self }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: f64, other: &Form) -> Form {
        let magnitudes = self.magnitude() + factor.abs() * other.magnitude();
        self.slack += factor.abs() * other.slack + ROUNDING * magnitudes + TINY;
        self.centre += factor * other.centre;
        self.weights.resize(self.weights.len().max(other.weights.len()), 0.0);
        self.weights.iter_mut().zip(&other.weights).for_each(|(own, weight)| *own += factor * weight);
        self.because(other.causes)
    }

    pub fn times(&self, factor: f64) -> Form {
        Form::default().plus(factor, self)
    }

    pub fn radius(&self) -> f64 {
        self.weights.iter().map(|weight| weight.abs()).sum()
    }

    fn magnitude(&self) -> f64 {
        self.centre.abs() + self.radius() + self.slack
    }

    /// No value is below the first or above the second.
    pub fn ends(&self) -> [f64; 2] {
        let reach = self.radius() + self.slack + ROUNDING * (1 + self.weights.len()) as f64 * self.magnitude();
        [self.centre - reach, self.centre + reach]
    }
}
