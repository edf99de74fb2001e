//! Context size over time, in plain characters that fit 80 columns.

use transom_events::Strategy;

const ROWS: u64 = 3;
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const STEPS_PER_ROW: u64 = BLOCKS.len() as u64 - 1;

/// A band for each strategy, all on one scale.
pub(super) fn draw(bands: &[(Strategy, &[u64])]) -> String {
    let top = bands.iter().flat_map(|(_, series)| *series).copied().max().unwrap_or(0).max(1);
    let mut lines = Vec::new();
    for (strategy, series) in bands {
        for row in (0..ROWS).rev() {
            let (name, mark) = match row {
                0 => ("", "0".to_owned()),
                _ if row == ROWS - 1 => (strategy.as_str(), abbreviated(top)),
                _ => ("", String::new()),
            };
            let blocks: String = series.iter().map(|&size| block(size, top, row)).collect();
            lines.push(format!("{name:<12} {mark:>4} │{blocks}").trim_end().to_owned());
        }
        lines.push(String::new());
    }
    lines.join("\n").trim_end().to_owned()
}

/// The part of a column that falls in `row`, which counts from the bottom.
fn block(size: u64, top: u64, row: u64) -> char {
    let height = (size * ROWS * STEPS_PER_ROW).div_ceil(top);
    BLOCKS[height.saturating_sub(row * STEPS_PER_ROW).min(STEPS_PER_ROW) as usize]
}

fn abbreviated(tokens: u64) -> String {
    match tokens {
        ..10_000 => tokens.to_string(),
        10_000..999_500 => format!("{:.0}k", tokens as f64 / 1e3),
        _ => format!("{:.1}M", tokens as f64 / 1e6),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strategies_share_one_scale() {
        let bands = [(Strategy::Summary, &[4_000, 12_000, 24_000][..]), (Strategy::FreshWindow, &[1, 8_000])];
        let expected = [
            "summary       24k │  █",
            "                  │ ▄█",
            "                0 │▄██",
            "",
            "fresh_window  24k │",
            "                  │",
            "                0 │▁█",
        ];
        assert_eq!(draw(&bands), expected.join("\n"));
    }
}
