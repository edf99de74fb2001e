//! Seeded draws. The generator is our own, so that no upgrade of a dependency changes the published table.

use std::f64::consts::TAU;

pub(super) struct Random(u64);

impl Random {
    pub(super) fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// Strictly between 0 and 1, from SplitMix64 (Steele, Lea and Flood 2014).
    pub(super) fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = self.0;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^= bits >> 31;
        ((bits >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A position in `shares`, which add up to 1.
    pub(super) fn pick(&mut self, shares: &[f64]) -> usize {
        let mut left = self.uniform();
        let picked = shares.iter().position(|share| {
            left -= share;
            left < 0.0
        });
        picked.unwrap_or(0)
    }

    /// With mean 1.
    pub(super) fn exponential(&mut self) -> f64 {
        -self.uniform().ln()
    }

    /// Standard, by Box and Muller's transform.
    pub(super) fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * (TAU * self.uniform()).cos()
    }

    /// With mean 1.
    pub(super) fn lognormal(&mut self, sigma: f64) -> f64 {
        (sigma * self.normal() - sigma * sigma / 2.0).exp()
    }

    /// A probability above 1 counts as 1.
    pub(super) fn binomial(&mut self, tries: u32, probability: f64) -> u32 {
        (0..tries).map(|_| u32::from(self.chance(probability))).sum()
    }

    pub(super) fn poisson(&mut self, mean: f64) -> u32 {
        let (mut arrivals, mut time) = (0, self.exponential());
        while time < mean {
            arrivals += 1;
            time += self.exponential();
        }
        arrivals
    }

    /// For whole shapes, as a ratio of two gamma draws.
    pub(super) fn beta(&mut self, alpha: u32, beta: u32) -> f64 {
        let mut gamma = |shape| (0..shape).map(|_| self.exponential()).sum::<f64>();
        let (part, rest) = (gamma(alpha), gamma(beta));
        part / (part + rest)
    }
}
