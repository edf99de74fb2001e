//! A team measures what its model remembers, before any rollout.

use serde_json::{Value, json};

use crate::support::{APIS, Answer, Asked, Home, MockModel, assert_contains};

const WINDOW: usize = 5_000;
const PRICES: &str = "prices.mock = { input = 3.0, output = 15.0 }";

/// Knows how to answer one question, and searches for it if it can.
fn reader(asked: &Asked) -> Answer {
    if asked.is_for_summary() {
        return Answer::Say("We read each log for errors, and the worker and the queue were fine.".into());
    }
    let text = asked.text();
    if !text.contains("What was the checksum") {
        return Answer::Say("unknown".into());
    }
    match text.split_once("with checksum ") {
        Some((_, rest)) => Answer::Say(rest.chars().take("sum-12345".len()).collect()),
        None if asked.last("tool").is_none() && asked.offers("history_search_contents") => {
            Answer::Call("history_search_contents", json!({"query": "checksum"}))
        }
        None => Answer::Say("unknown".into()),
    }
}

#[test]
fn on_each_api_a_model_that_searches_gets_back_what_a_summary_lost() {
    for api in APIS {
        let (home, model) = (Home::new(), MockModel::start(WINDOW, reader));
        let options = model.options_for(api, WINDOW);
        let report =
            home.json(&format!("eval {options} --cases 1 --strategy summary --strategy fresh_window"));

        let exact = |figures: &Value| figures["by_kind"]["exact"]["right"].as_u64().unwrap();
        let all = [&report["whole"], &report["strategies"][0], &report["strategies"][1], &report["nothing"]];
        assert_eq!(all.map(exact), [1, 0, 1, 0], "{report}");
        assert_eq!(report["spent"]["calls"], model.asked().len());
        assert_contains(report["verdict"].as_str().unwrap(), "gets only 20% right with everything in view");
    }
}

#[test]
fn it_says_what_it_will_cost_keeps_its_answers_and_asks_nothing_twice() {
    let (home, model) = (Home::new(), MockModel::start(WINDOW, reader));
    home.write("prices.toml", PRICES);
    let eval = format!(
        "eval {} --cases 1 --strategy masking --set auto_recall=true --flags prices.toml",
        model.options()
    );
    assert_contains(&home.ok(&format!("{eval} --dry-run")).stdout, "It asks 30 questions");
    assert_contains(&home.fails(&format!("{eval} --max-dollars 0.001")), "could pass --max-dollars");
    assert_eq!(model.asked().len(), 0);

    let first = home.ok(&eval);
    assert_contains(&first.stderr, "that is about $0.");
    assert_contains(&first.stdout, "masking+auto_recall  20%");
    let answers = first.stdout.lines().find_map(|line| line.strip_prefix("Read the answers in ")).unwrap();
    assert_eq!(std::fs::read_to_string(answers).unwrap().lines().count(), 30);
    let asked = model.asked().len();
    assert_contains(&home.ok(&eval).stdout, "This run made 0 calls");
    assert_eq!(model.asked().len(), asked);
}

#[test]
fn a_run_that_cannot_be_made_says_why_and_grades_nothing() {
    let (home, model) = (Home::new(), MockModel::start(WINDOW, |_| Answer::RefuseKey));
    for (options, cure) in [
        (model.options(), "check --api, --base-url, --model and the key"),
        (model.options_for("chat", 1_000), "must be at least 3000"),
        (format!("{} --max-dollars 1", model.options()), "give it under [prices"),
        (format!("{} --set recall=true", model.options()), "auto_recall"),
        (format!("{} --set auto_recall=maybe", model.options()), "boolean"),
        (format!("{} --set compact_at_percent=50", model.options()), "--context-window sets that room"),
    ] {
        assert_contains(&home.fails(&format!("eval {options} --strategy summary")), cure);
    }
}
