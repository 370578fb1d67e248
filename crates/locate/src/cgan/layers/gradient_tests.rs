//! Checks backpropagation against finite differences.

use ndarray::{Array2, s};
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

use super::*;

const NUDGE: f32 = 1e-3;

/// A loss that weighs each output differently. Dropout drops the same units every time.
fn loss(network: &mut Network, input: &Array2<f32>, slopes: &Array2<f32>) -> f32 {
    (network.forward(input.clone(), Some(&mut Random::seed_from_u64(7))) * slopes).sum()
}

fn assert_close(computed: f32, [above, below]: [f32; 2], what: &str) {
    let measured = (above - below) / (2.0 * NUDGE);
    assert!((computed - measured).abs() < 1e-3 + 0.01 * measured.abs(), "{what}: {computed}, not {measured}");
}

fn uniform(rows: usize, columns: usize, random: &mut Random) -> Array2<f32> {
    let mut matrix = zeros(rows, columns);
    matrix.slice_mut(s![.., ..columns]).mapv_inplace(|_| random.gen_range(-1.0..1.0));
    matrix
}

/// Checks a sample of every weight matrix, and the first `inputs` columns of the input.
fn check(mut network: Network, input: &Array2<f32>, inputs: usize, outputs: usize, random: &mut Random) {
    let slopes = uniform(input.nrows(), outputs, random);
    loss(&mut network, input, &slopes);
    // A first step of size 0 leaves the weights alone, and the gradient in their trend.
    let pass = Backward { to_input: inputs > 0, ..Backward::learn(Step::Momentum { rate: 0.0 }) };
    let at_input = network.backward(slopes.clone(), pass);
    for matrix in 0..network.weights().len() {
        let (values, gradient) = (network.weights()[matrix].values.clone(), network.weights()[matrix].trend.clone());
        assert!(
            gradient.iter().any(|gradient| gradient.abs() > 0.01),
            "matrix {matrix} has too little gradient to check"
        );
        let unpadded = values.indexed_iter().filter(|(_, value)| **value != 0.0);
        for (at, &value) in unpadded.choose_multiple(random, 16) {
            let losses = [NUDGE, -NUDGE].map(|nudge| {
                network.weights()[matrix].values[at] = value + nudge;
                loss(&mut network, input, &slopes)
            });
            network.weights()[matrix].values[at] = value;
            assert_close(gradient[at], losses, &format!("matrix {matrix} at {at:?}"));
        }
    }
    for at in itertools::iproduct!(0..input.nrows(), 0..inputs) {
        let losses = [NUDGE, -NUDGE].map(|nudge| {
            let mut nudged = input.clone();
            nudged[at] += nudge;
            loss(&mut network, &nudged, &slopes)
        });
        assert_close(at_input.as_ref().unwrap()[at], losses, &format!("input at {at:?}"));
    }
}

#[test]
fn dense_layers_with_each_activation() {
    use Activation::*;
    for activation in [Identity, Relu, ReluWithDropout, LeakyRelu, Tanh] {
        let random = &mut Random::seed_from_u64(1);
        let network =
            Network::default().then(Dense::new(6, 19, activation, random)).then(Dense::new(19, 3, Tanh, random));
        check(network, &uniform(5, 6, random), 6, 3, random);
    }
}

#[test]
fn convolutions() {
    let random = &mut Random::seed_from_u64(1);
    let network = Network::default().then(Convolutions::new(13, random));
    let input = batch([vec![0, 1, 2, 5, 9, 12], vec![0, 1, 2, 5, 9]].iter(), 13);
    check(network, &input, 0, Convolutions::outputs(13), random);
}

#[test]
fn two_bidirectional_layers() {
    let random = &mut Random::seed_from_u64(1);
    let network = Network::default().then(Bidirectional::new(4, 3, random)).then(Bidirectional::new(6, 5, random));
    check(network, &uniform(5, 4, random), 4, 10, random);
}
