//! Activation functions, and their derivatives in terms of their outputs.

use multiversion::multiversion;
use rand::RngCore;

use super::Random;
use super::kernel::LANES;

const LEAK: f32 = 0.2;
/// Dropout keeps three units in four, and scales them up to keep their sum.
const KEPT_SCALE: f32 = 4.0 / 3.0;

/// Each maps 0 to 0, so that padding stays empty.
#[derive(Debug, Clone, Copy)]
pub enum Activation {
    Identity,
    Relu,
    /// With dropout of 0.25 while training.
    ReluWithDropout,
    LeakyRelu,
    Tanh,
}

/// Applies `activation` to padded rows. `dropout` is given while training.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw+fma", "x86_64+avx2+fma"))]
pub fn activate(activation: Activation, values: &mut [f32], dropout: Option<&mut Random>) {
    match (activation, dropout) {
        (Activation::Identity, _) => {}
        (Activation::ReluWithDropout, Some(random)) => {
            for lanes in values.as_chunks_mut::<LANES>().0 {
                let bits = random.next_u32();
                for (lane, value) in lanes.iter_mut().enumerate() {
                    let kept = (bits & (3 << (2 * lane)) != 0) & (*value > 0.0);
                    *value = if kept { *value * KEPT_SCALE } else { 0.0 };
                }
            }
        }
        (Activation::Relu | Activation::ReluWithDropout, _) => {
            for value in values {
                *value = if *value > 0.0 { *value } else { 0.0 };
            }
        }
        (Activation::LeakyRelu, _) => {
            for value in values {
                *value *= if *value > 0.0 { 1.0 } else { LEAK };
            }
        }
        (Activation::Tanh, _) => {
            for value in values {
                *value = 2.0 * sigmoid(2.0 * *value) - 1.0;
            }
        }
    }
}

/// Turns the gradient at the `outputs` of a training pass into the gradient before `activation`.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw+fma", "x86_64+avx2+fma"))]
pub fn pass_back(activation: Activation, outputs: &[f32], gradient: &mut [f32]) {
    let (above_zero, otherwise) = match activation {
        Activation::Identity => return,
        Activation::Tanh => {
            for (gradient, output) in gradient.iter_mut().zip(outputs) {
                *gradient *= 1.0 - output * output;
            }
            return;
        }
        Activation::Relu => (1.0, 0.0),
        Activation::ReluWithDropout => (KEPT_SCALE, 0.0),
        Activation::LeakyRelu => (1.0, LEAK),
    };
    for (gradient, &output) in gradient.iter_mut().zip(outputs) {
        *gradient *= if output > 0.0 { above_zero } else { otherwise };
    }
}

/// The logistic function. The system's `exp` would not vectorize, and its last bit differs between systems.
#[inline(always)]
pub fn sigmoid(logit: f32) -> f32 {
    // Adding this rounds to a whole number, which then stands in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    // The bound keeps gradients clear of denormal numbers.
    let power = (-logit).clamp(-30.0, 30.0);
    let rounded = power * std::f32::consts::LOG2_E + ROUNDER;
    let rest = power - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let tail = 1.0 / 6.0 + rest * (1.0 / 24.0 + rest * (1.0 / 120.0 + rest * (1.0 / 720.0)));
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * tail));
    let power_of_two = f32::from_bits((rounded.to_bits() + 127) << 23);
    1.0 / (1.0 + series * power_of_two)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn sigmoid_matches_the_standard_library_in_both_tails() {
        for logit in (-300..=300).map(|tenths| tenths as f32 / 10.0) {
            let exact = 1.0 / (1.0 + (-f64::from(logit)).exp());
            assert!((f64::from(sigmoid(logit)) / exact - 1.0).abs() < 1e-5, "{logit}");
        }
        assert_eq!((sigmoid(0.0), sigmoid(f32::MAX)), (0.5, 1.0));
    }

    #[test]
    fn dropout_drops_a_quarter_and_keeps_the_mean() {
        let mut values = [1.0; 8000];
        activate(Activation::ReluWithDropout, &mut values, Some(&mut Random::seed_from_u64(1)));
        assert!((1850..2150).contains(&values.iter().filter(|&&value| value == 0.0).count()));
        assert!((values.iter().sum::<f32>() / 8000.0 - 1.0).abs() < 0.03);
    }
}
