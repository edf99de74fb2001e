//! The metrics that a file defines, beside the shipped ones.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use transom_events::{Better, Metric};

use crate::key::{nearest_key, same_key};

/// Every metric that a deployment has. Its serde form holds only those of the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Metrics(pub(crate) BTreeMap<String, OwnMetric>);

/// A metric of the deployment's own: the mean of the values that are reported for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = SnapshotMetric))]
pub(crate) struct OwnMetric {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) description: String,
    /// `higher` or `lower`.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub(crate) better: Better,
    /// The least and the most that a value may be.
    pub(crate) range: [f64; 2],
}

impl Metrics {
    pub(crate) const NONE: Self = Self(BTreeMap::new());

    pub(crate) fn has_none_of_its_own(&self) -> bool {
        self.0.is_empty()
    }

    /// The file's own by name, and then the shipped ones. A stored metric keeps a name that a later release ships.
    pub fn all(&self) -> impl Iterator<Item = Metric> {
        let is_free = |shipped: &&Metric| self.0.keys().all(|own| !same_key(own, &shipped.name));
        self.0.iter().map(OwnMetric::named).chain(Metric::SHIPPED.iter().filter(is_free).cloned())
    }

    /// The metric with this name in any spelling.
    pub fn get(&self, name: &str) -> Option<Metric> {
        let own = self.0.iter().find(|(own, _)| same_key(own, name)).map(OwnMetric::named);
        own.or_else(|| Metric::SHIPPED.iter().find(|shipped| same_key(&shipped.name, name)).cloned())
    }

    /// The metric that takes this value as feedback, or else what is wrong and its cure.
    pub fn taking(&self, name: &str, value: f64) -> Result<Metric, String> {
        let Some(metric) = self.get(name) else {
            let takers = Vec::from_iter(self.all().filter(|metric| metric.range.is_some()));
            return Err(match nearest_key(name, takers.iter().map(|metric| &*metric.name)) {
                Some(near) => format!("there is no metric {name:?}; did you mean `{near}`?"),
                None => format!("there is no metric {name:?}; define it under [metrics], and apply the file"),
            });
        };
        let name = &metric.name;
        match metric.range {
            None => Err(format!(
                "`{name}` is counted from events, and takes no feedback; define a metric under [metrics]"
            )),
            Some([least, most]) if !(least..=most).contains(&value) => Err(format!(
                "`{name}` is from {least} to {most}, and {value} is not; send a value in its `range`"
            )),
            Some(_) => Ok(metric),
        }
    }
}

impl OwnMetric {
    fn named((name, own): (&String, &Self)) -> Metric {
        let meaning = match own.description.as_str() {
            "" => "The mean of the values that are reported for it",
            description => description,
        };
        Metric::mean(name.clone(), meaning.to_owned(), own.better, own.range)
    }
}
