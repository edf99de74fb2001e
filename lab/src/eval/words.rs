//! Invented names and values. None is given twice in a case, so a reply can be graded by the words in it.

use std::collections::HashSet;

use fastrand::Rng;

const SERVICES: [&str; 32] = [
    "billing", "search", "checkout", "catalog", "payroll", "ledger", "courier", "invoice", "profile",
    "session", "upload", "gateway", "pricing", "refund", "mailer", "archive", "booking", "wallet", "tracker",
    "survey", "roster", "coupon", "quota", "audit", "locale", "avatar", "rating", "import", "notify",
    "report", "signup", "cart",
];
const NAMES: [&str; 32] = [
    "kestrel", "juniper", "basalt", "marlin", "saffron", "tundra", "cobalt", "heron", "quartz", "willow",
    "bison", "fjord", "garnet", "lotus", "nutmeg", "osprey", "pumice", "sorrel", "topaz", "walrus", "yarrow",
    "zephyr", "almond", "condor", "dahlia", "falcon", "ginger", "indigo", "jasper", "lemur", "mango",
    "otter",
];

pub(super) struct Words {
    pub(super) random: Rng,
    services: Vec<&'static str>,
    names: Vec<&'static str>,
    /// Every value so far.
    pub(super) values: HashSet<String>,
}

impl Words {
    pub(super) fn new(mut random: Rng) -> Self {
        let (mut services, mut names) = (SERVICES.to_vec(), NAMES.to_vec());
        random.shuffle(&mut services);
        random.shuffle(&mut names);
        Self { random, services, names, values: HashSet::new() }
    }

    /// One that nothing else in the case is about.
    pub(super) fn service(&mut self) -> &'static str {
        self.services.pop().unwrap_or_default()
    }

    /// One of those that no fact is about. Ask only once the facts are made.
    pub(super) fn spare_service(&mut self) -> &'static str {
        self.random.choice(&self.services).copied().unwrap_or_default()
    }

    pub(super) fn name(&mut self) -> String {
        let name = self.names.pop().unwrap_or_default().to_owned();
        self.values.insert(name.clone());
        name
    }

    /// Five digits between a prefix and a suffix.
    pub(super) fn value(&mut self, prefix: &str, suffix: &str) -> String {
        loop {
            let value = format!("{prefix}{}{suffix}", self.random.u32(10_000..65_000));
            if self.values.insert(value.clone()) {
                return value;
            }
        }
    }

    /// Lines of a log that say nothing which is asked about.
    pub(super) fn log(&mut self, service: &str, lines: u64) -> String {
        const EVENTS: [&str; 6] = [
            "worker started and joined the pool",
            "cache warmed from the last snapshot",
            "health check answered in time",
            "queue drained with nothing left over",
            "connection to the database was renewed",
            "a slow request was retried once and passed",
        ];
        (0..lines)
            .map(|_| format!("{service}: {}\n", self.random.choice(EVENTS).unwrap_or_default()))
            .collect()
    }
}
