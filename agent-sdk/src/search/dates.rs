//! The date that a query names, such as `8 May 2023`, `in March` or `2023-05-08`.

use jiff::civil::Date;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// A date in a query also matches this many days later, since people mention things after they happen.
const DAYS_LATE: u16 = 7;
const LATE_CREDIT: f32 = 0.7;

/// Each part that is given must match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Period {
    year: Option<i16>,
    month: Option<i8>,
    day: Option<i8>,
}

impl Period {
    /// The month or year that `query` names, and then the day if it names one.
    pub(super) fn named_in(query: &str) -> Vec<Self> {
        let words: Vec<&str> =
            query.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty()).collect();
        let period = match words.iter().find_map(|word| word.parse::<Date>().ok()) {
            Some(date) => Self { year: Some(date.year()), month: Some(date.month()), day: Some(date.day()) },
            None => Self::in_words(&words),
        };
        let mut periods = vec![Self { day: None, ..period }, period];
        periods.dedup();
        periods.retain(|period| *period != Self::default());
        periods
    }

    fn in_words(words: &[&str]) -> Self {
        let year = words.iter().filter_map(|word| word.parse().ok()).find(|year| (1970..2150).contains(year));
        let day_at = |index: usize| {
            let digits = words.get(index)?.trim_end_matches(char::is_alphabetic);
            digits.parse().ok().filter(|day| (1..=31).contains(day))
        };
        for (index, word) in words.iter().enumerate() {
            let before = index.saturating_sub(if words[index.saturating_sub(1)] == "of" { 2 } else { 1 });
            let day = day_at(before).or_else(|| day_at(index + 1));
            let lower = word.to_lowercase();
            // Alone, `may` and `dec` are more often other words.
            let has_number = day.is_some() || year.is_some();
            let is_named = |month: &&str| match lower.len() {
                3 => month.starts_with(&lower) && (has_number || (*word == "May" && index > 0)),
                _ => *month == lower,
            };
            if let Some(month) = MONTHS.iter().position(is_named) {
                return Self { year, month: Some(month as i8 + 1), day };
            }
        }
        Self { year, ..Self::default() }
    }

    /// From 0 to 1, for something said so many days after 1970.
    pub(super) fn credit(self, day: u16) -> f32 {
        match day {
            0 => 0.0,
            _ if self.holds(day) => 1.0,
            _ if (1..=DAYS_LATE).any(|late| self.holds(day.saturating_sub(late))) => LATE_CREDIT,
            _ => 0.0,
        }
    }

    fn holds(self, day: u16) -> bool {
        let date =
            Date::constant(1970, 1, 1).saturating_add(jiff::SignedDuration::from_hours(i64::from(day) * 24));
        self.year.is_none_or(|year| year == date.year())
            && self.month.is_none_or(|month| month == date.month())
            && self.day.is_none_or(|day| day == date.day())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_as_people_write_it() {
        let eighth = Period { year: Some(2023), month: Some(5), day: Some(8) };
        for query in ["on 8 May, 2023?", "May 8th 2023", "the 8th of may 2023", "since 2023-05-08"] {
            assert_eq!(Period::named_in(query), [Period { day: None, ..eighth }, eighth], "{query}");
        }
        assert_eq!(Period::named_in("May I see what may fail in dec?"), []);
    }
}
