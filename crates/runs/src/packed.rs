//! Sequences of line numbers at about a byte each, or less where they run on.
//!
//! Each run of consecutive numbers is one varint (its signed distance from the previous run's end, and
//! a flag), then its length if the flag is set.

use std::ops::Range;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Packed(Box<[u8]>);

impl Packed {
    pub fn runs(&self) -> impl Iterator<Item = Range<u64>> + '_ {
        let (mut bytes, mut end) = (self.0.iter(), 0_u64);
        std::iter::from_fn(move || {
            let token = read_varint(&mut bytes)?;
            let distance = token >> 2;
            let start = if token & 2 == 0 { end + distance } else { end - distance };
            end = start + if token & 1 == 0 { 1 } else { read_varint(&mut bytes)? };
            Some(start..end)
        })
    }
}

impl FromIterator<u64> for Packed {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        let mut packer = Packer::default();
        numbers.into_iter().for_each(|number| packer.push(number));
        packer.finish()
    }
}

/// Takes numbers below 2^62, in any order.
#[derive(Debug, Default)]
pub struct Packer {
    bytes: Vec<u8>,
    run: Range<u64>,
    written_end: u64,
}

impl Packer {
    #[inline]
    pub fn push(&mut self, number: u64) {
        if number == self.run.end {
            self.run.end += 1;
        } else if !self.run.contains(&number) {
            self.write_run();
            self.run = number..number + 1;
        }
    }

    pub fn finish(mut self) -> Packed {
        self.write_run();
        Packed(self.bytes.into())
    }

    fn write_run(&mut self) {
        let Range { start, end } = self.run;
        if start == end {
            return;
        }
        // Doubling would leave up to half of the largest structure in memory unused.
        if self.bytes.capacity() - self.bytes.len() < 20 {
            self.bytes.reserve_exact(self.bytes.len() / 4 + 40);
        }
        let (backwards, long) = (start < self.written_end, end - start > 1);
        self.write_varint(start.abs_diff(self.written_end) << 2 | u64::from(backwards) << 1 | u64::from(long));
        if long {
            self.write_varint(end - start);
        }
        self.written_end = end;
    }

    fn write_varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }
}

#[inline]
fn read_varint(bytes: &mut std::slice::Iter<u8>) -> Option<u64> {
    let (mut value, mut shift) = (0, 0);
    loop {
        let byte = *bytes.next()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn packing_keeps_the_set(numbers in prop::collection::vec(prop_oneof![0..40_u64, 0..1_u64 << 62], 0..60)) {
            let packed: Packed = numbers.iter().copied().collect();
            prop_assert_eq!(packed.runs().flatten().collect::<BTreeSet<_>>(), BTreeSet::from_iter(numbers));
        }
    }
}
