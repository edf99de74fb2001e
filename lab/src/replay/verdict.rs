//! What a replay shows, in sentences.

use transom_events::{Strategy, written_dollars};

use super::Figures;

/// Each other strategy against `summary`, the cheapest first.
pub(super) fn sentences(strategies: &[Figures]) -> Vec<String> {
    if strategies.iter().all(|figures| figures.compactions == 0) {
        let advice = "Try a smaller --context-window, or --join.";
        return vec![format!(
            "No conversation filled the window, so there is nothing to choose between. {advice}"
        )];
    }
    let is_usual =
        |figures: &&Figures| figures.strategy == Strategy::Summary && figures.cost_per_session > 0.0;
    let Some(usual) = strategies.iter().find(is_usual) else { return Vec::new() };
    let mut others =
        Vec::from_iter(strategies.iter().filter(|figures| figures.strategy != Strategy::Summary));
    others.sort_by(|one, other| one.cost_per_session.total_cmp(&other.cost_per_session));
    others.into_iter().map(|figures| compare(figures, usual)).collect()
}

fn compare(figures: &Figures, usual: &Figures) -> String {
    let strategy = figures.strategy;
    let percent = (100.0 * (figures.cost_per_session / usual.cost_per_session - 1.0)).round();
    if percent == 0.0 {
        return format!("`{strategy}` costs about the same as `summary`.");
    }
    let each = |figures: &Figures| Some(figures.dollars? / figures.sessions as f64);
    let dollars = each(figures).zip(each(usual)).map(|(own, usual)| written_dollars((own - usual).abs()));
    let dollars = dollars.map(|dollars| format!(", or {dollars} a session")).unwrap_or_default();
    let way = if percent < 0.0 { "less" } else { "more" };
    format!("`{strategy}` costs {}% {way} than `summary`{dollars}.", percent.abs())
}
