//! A flag's rule, as the file defines it.

use serde::{Deserialize, Serialize};

use crate::bucket::Percent;
use crate::condition::Condition;
use crate::value::Value;

/// Gives `value` to those who meet all of its other parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rule {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cohort: Option<String>,
    #[serde(default, rename = "match", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<crate::openapi::Condition>))]
    pub(crate) conditions: Vec<Condition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>, minimum = 0, maximum = 100))]
    pub(crate) percent: Option<Percent>,
    #[cfg_attr(feature = "openapi", schema(value_type = crate::FlagValue))]
    pub(crate) value: Value,
}

impl Rule {
    /// The value that it serves.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Whom it targets, in words for people, such as `5% of users whose seats is at least 3`.
    pub fn target(&self) -> String {
        if self.is_unconditional() {
            return "everyone".to_owned();
        }
        let mut words = match self.percent {
            Some(percent) => format!("{percent} of users"),
            None => "users".to_owned(),
        };
        if let Some(cohort) = &self.cohort {
            words += &format!(" in the cohort `{cohort}`");
        }
        let conditions: Vec<String> = self.conditions.iter().map(Condition::in_words).collect();
        if !conditions.is_empty() {
            words += &format!(" whose {}", conditions.join(" and whose "));
        }
        words
    }

    /// Whether it applies to everyone.
    pub fn is_unconditional(&self) -> bool {
        self.cohort.is_none() && self.conditions.is_empty() && self.takes_every_bucket()
    }

    /// Whether it applies wherever `other` does, as far as their text shows.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.takes_every_bucket()
            && (self.cohort.is_none() || self.cohort == other.cohort)
            && self.conditions.iter().all(|condition| other.conditions.contains(condition))
    }

    fn takes_every_bucket(&self) -> bool {
        self.percent.is_none_or(|percent| percent == Percent::ALL)
    }
}
