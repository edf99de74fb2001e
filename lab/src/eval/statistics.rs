//! Intervals over cases. The questions of one case share its summaries, so they are not independent.

const Z: f64 = 1.96;
/// Student's t for 95%, from one degree of freedom.
const T: [f64; 10] = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23];

/// The mean of the cases' values, and its variance if there are several.
fn mean(values: &[f64]) -> (f64, Option<f64>) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (count > 1.0).then(|| squares / (count - 1.0) / count))
}

fn t(cases: usize) -> f64 {
    T.get(cases.saturating_sub(2)).copied().unwrap_or(Z + 2.6 / (cases as f64 - 1.0))
}

/// Wilson's interval for the share that is right, on as many questions as the spread between cases makes them worth.
pub(super) fn interval(shares: &[f64], probes: usize) -> [f64; 2] {
    let (share, variance) = mean(shares);
    let spread =
        variance.filter(|variance| *variance > 0.0).map(|variance| variance * (t(shares.len()) / Z).powi(2));
    let n = spread.map_or(f64::INFINITY, |spread| share * (1.0 - share) / spread).min(probes as f64);
    let reach = Z * (share * (1.0 - share) / n + (Z / n / 2.0).powi(2)).sqrt();
    [-reach, reach].map(|reach| ((share + Z * Z / n / 2.0 + reach) / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
}

/// The interval of one strategy's lead over another on the same cases. There is none for a single case.
pub(super) fn lead(one: &[f64], other: &[f64], probes: usize) -> Option<[f64; 2]> {
    let leads = Vec::from_iter(one.iter().zip(other).map(|(one, other)| one - other));
    let (lead, variance) = mean(&leads);
    // A few cases can agree by luck, so they are taken to vary at least as independent questions would.
    let least = (lead.abs() * (1.0 - lead.abs())).max(1.0 / probes as f64) / probes as f64;
    let reach = (t(leads.len()) * variance?.sqrt()).max(Z * least.sqrt());
    Some([(lead - reach).max(-1.0), (lead + reach).min(1.0)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_that_agree_give_wilsons_interval_and_cases_that_differ_a_wider_one() {
        let [lower, upper] = interval(&[0.5; 6], 60);
        assert!((lower - 0.3774).abs() < 1e-4 && (upper - 0.6226).abs() < 1e-4);
        assert!(interval(&[0.1, 0.9, 0.1, 0.9, 0.1, 0.9], 60)[0] < 0.2);
        assert!((interval(&[1.0; 6], 60)[0] - 0.9398).abs() < 1e-4);
    }

    #[test]
    fn a_lead_of_one_question_in_two_cases_is_not_proven() {
        assert!(lead(&[0.6, 0.6], &[0.5, 0.5], 20).unwrap()[0] < 0.0);
        assert!(lead(&[0.9, 0.8, 0.9, 0.7], &[0.2, 0.2, 0.1, 0.2], 40).unwrap()[0] > 0.4);
        assert_eq!(lead(&[0.9], &[0.1], 10), None);
    }
}
