//! What the standard `OTEL_*` variables ask for. The exporters read headers and compression themselves.

use std::time::Duration;

use url::Url;

const PROTOCOL: &str = "http/protobuf";
const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Default, PartialEq)]
pub(super) struct Plan {
    pub(super) traces: Option<Target>,
    pub(super) metrics: Option<Target>,
    /// No warning quotes an endpoint, which can hold a password.
    pub(super) warnings: Vec<String>,
}

/// Where one signal goes.
#[derive(Debug, PartialEq)]
pub(super) struct Target {
    pub(super) url: Url,
    pub(super) timeout: Duration,
}

impl Plan {
    pub(super) fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let set =
            |name: &str| variable(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        if set("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return Self::default();
        }
        let mut warnings = Vec::new();
        let [traces, metrics] = ["TRACES", "METRICS"].map(|signal| {
            target(signal, &set).unwrap_or_else(|warning| {
                warnings.push(warning);
                None
            })
        });
        warnings.dedup();
        Self { traces, metrics, warnings }
    }
}

fn target(signal: &str, set: &impl Fn(&str) -> Option<String>) -> Result<Option<Target>, String> {
    // The signal's own variable, or else the general one, with its name.
    let option = |option: &str| {
        let names = [format!("OTEL_EXPORTER_OTLP_{signal}_{option}"), format!("OTEL_EXPORTER_OTLP_{option}")];
        names.into_iter().find_map(|name| Some((set(&name)?, name)))
    };
    let endpoint = option("ENDPOINT");
    let chooser = format!("OTEL_{signal}_EXPORTER");
    match set(&chooser).map(|list| list.to_lowercase()) {
        None if endpoint.is_none() => return Ok(None),
        Some(list) if list == "none" => return Ok(None),
        Some(list) if !list.split(',').any(|name| name.trim() == "otlp") => {
            return Err(format!("{chooser} is `{list}`, and the only exporter here is `otlp`"));
        }
        _ => {}
    }
    if let Some((protocol, name)) =
        option("PROTOCOL").filter(|(text, _)| !text.eq_ignore_ascii_case(PROTOCOL))
    {
        return Err(format!("{name} is `{protocol}`; set it to `{PROTOCOL}`, which is usually on port 4318"));
    }

    let (address, name) = endpoint.unwrap_or_else(|| (DEFAULT_ENDPOINT.to_owned(), String::new()));
    let mut url = Url::parse(&address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("{name} must be a whole http or https address, such as {DEFAULT_ENDPOINT}"))?;
    if !name.contains(signal) {
        url.set_path(&format!("{}/v1/{}", url.path().trim_end_matches('/'), signal.to_lowercase()));
    }
    let milliseconds = option("TIMEOUT").and_then(|(text, _)| text.parse().ok()).filter(|&wait| wait > 0);
    Ok(Some(Target { url, timeout: milliseconds.map_or(DEFAULT_TIMEOUT, Duration::from_millis) }))
}

#[cfg(test)]
mod tests {
    use super::Plan;

    fn plan(variables: &str) -> Plan {
        Plan::read(|wanted| {
            let mut pairs = variables.split_whitespace().filter_map(|pair| pair.split_once('='));
            pairs.find(|(name, _)| *name == wanted).map(|(_, value)| value.to_owned())
        })
    }

    fn urls(variables: &str) -> [String; 2] {
        let Plan { traces, metrics, .. } = plan(variables);
        [traces, metrics].map(|target| target.map(|target| target.url.into()).unwrap_or_default())
    }

    #[test]
    fn nothing_is_planned_until_an_endpoint_or_the_exporter_is_named() {
        assert_eq!(plan(""), Plan::default());
        assert_eq!(plan("OTEL_EXPORTER_OTLP_ENDPOINT= OTEL_EXPORTER_OTLP_PROTOCOL=grpc"), Plan::default());
        assert_eq!(plan("OTEL_TRACES_EXPORTER=otlp OTEL_SDK_DISABLED=TRUE"), Plan::default());
        assert_eq!(urls("OTEL_TRACES_EXPORTER=otlp"), ["http://localhost:4318/v1/traces", ""]);
    }

    #[test]
    fn a_signals_own_endpoint_is_taken_as_it_is_and_the_general_one_gets_a_path() {
        let both = "OTEL_EXPORTER_OTLP_ENDPOINT=http://a/otlp/ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://b/x";
        assert_eq!(urls(both), ["http://b/x", "http://a/otlp/v1/metrics"]);
        assert_eq!(urls(&format!("{both} OTEL_METRICS_EXPORTER=none")), ["http://b/x", ""]);
    }

    #[test]
    fn a_bad_endpoint_gets_one_warning_that_does_not_quote_it() {
        let Plan { traces, metrics, warnings } =
            plan("OTEL_EXPORTER_OTLP_ENDPOINT=me:hunter2@collector:4318");
        assert_eq!((traces, metrics, warnings.len()), (None, None, 1));
        assert!(!warnings[0].contains("hunter2"));
    }
}
