//! Scripted models check the cases and the grader.

mod real_model;

use std::time::Duration;

use serde_json::json;
use transom_sdk::flags::Definitions;
use transom_sdk::{
    Deltas, Item, Provider, ProviderError, Purpose, Reply, Request, Source, Strategy, ToolCall,
};

use super::{Eval, Kind, Ledger, Report};
use crate::sim::ends_with_reminder;
use crate::{Price, Settings};

struct Scripted(fn(&str, &str) -> Item);

impl Provider for Scripted {
    /// The script is given the question, and the whole prompt with an item on each line.
    async fn complete(&self, request: &Request, _: &Deltas<'_>) -> Result<Reply, ProviderError> {
        if request.purpose() != Purpose::Turn {
            return Ok(Reply::text(
                "We read each log for errors, and the worker and the queue of every service were fine.",
            ));
        }
        let question = request.items().iter().rfind(|item| item.source() == Source::User).unwrap().text();
        let prompt = Vec::from_iter(request.items().iter().map(Item::text)).join("\n");
        Ok(Reply::new(vec![self.0(&question, &prompt)]))
    }
}

/// Works each answer out from the prompt alone.
fn read_perfectly(question: &str, prompt: &str) -> Item {
    let word_after = |text: &str, start: &str| -> Vec<String> {
        let word =
            |rest: &str| rest.split([' ', '\n', '"', '?']).next().unwrap().trim_end_matches('.').to_owned();
        text.split(start).skip(1).map(word).collect()
    };
    let subject = |start: &str| word_after(question, start).pop();
    let after = |start: String| word_after(prompt, &start);
    let found = if let Some(service) = subject("port does the ") {
        after(format!("the {service} service listens on port "))
    } else if subject("slow ").is_some() {
        after("I opened ticket ".into())
    } else if subject("checksum of ").is_some() {
        after("with checksum ".into())
    } else if let Some(service) = subject("row limit of ") {
        after(format!("{service} is now "))
    } else if let Some(service) = subject("suggested for the ") {
        let place = ["first", "second", "third"].iter().position(|place| question.contains(place)).unwrap();
        Vec::from_iter(after(format!("Call the {service} release ")).get(place).cloned())
    } else if let Some(service) = subject("Deploy the ") {
        let arguments = json!({"service": service, "region": after("to the region ".into()).pop()});
        return Item::tool_call(ToolCall::new("c", "deploy", arguments.to_string()));
    } else if subject("Which files ").is_some() {
        let edits = prompt.lines().filter(|line| line.contains("fix the ") && line.contains("part_"));
        edits.flat_map(|line| word_after(line, "part_")).map(|rest| format!("part_{rest}")).collect()
    } else if subject("that owns ").is_some() {
        after("owned by team ".into()).iter().flat_map(|team| after(format!("of team {team} is "))).collect()
    } else if question.starts_with("Where") {
        after(" box-".into()).iter().map(|number| format!("box-{number}")).collect()
    } else {
        Vec::new()
    };
    Item::assistant(if found.is_empty() { "unknown".to_owned() } else { found.join(" and ") })
}

fn eval(strategies: &[Strategy], context_window: u64) -> Eval {
    Eval {
        model: "m".into(),
        context_window,
        max_output_tokens: None,
        strategies: Eval::arms(strategies, &Settings::default(), true),
        cases: 2,
        seed: 7,
        parallel: 2,
        price: Price::of("claude-sonnet-4-5", None),
    }
}

async fn run(eval: &Eval, script: fn(&str, &str) -> Item) -> Report {
    eval.run(&Scripted(script), &Ledger::in_memory(None), &|_| {}).await.unwrap()
}

#[tokio::test]
async fn a_perfect_reader_gets_everything_from_the_whole_conversation_and_most_from_what_is_recalled() {
    for window in [3_000, 16_000] {
        let report = run(&eval(&[Strategy::Summary, Strategy::FreshWindow], window), read_perfectly).await;
        assert_eq!([report.whole.right, report.whole.probes, report.nothing.right], [20, 20, 2]);
        assert_eq!(report.whole.compactions, 0.0);
        assert!(report.strategies.iter().all(|figures| figures.compactions >= 2.0));

        let [summary, _, fresh, recalling] = &report.strategies[..] else { panic!() };
        assert!(summary.misses.lost > 10, "{}", json!(summary));
        assert_eq!([fresh.right, fresh.misses.did_not_look], [2, 18]);
        assert!(recalling.right >= 14 && recalling.misses.did_not_find >= 2, "{}", json!(recalling));
        assert!(report.verdict.contains("+auto_recall` "), "{}", report.verdict);
        report.plan.unwrap().parse::<Definitions>().unwrap();
    }
}

#[tokio::test]
async fn the_verdict_says_when_a_window_is_too_small_for_masking_to_mask() {
    for (window, is_too_small) in [(3_000, true), (16_000, false)] {
        let report = run(&eval(&[Strategy::Masking], window), read_perfectly).await;
        assert_eq!(report.verdict.contains("too little to mask"), is_too_small, "{}", json!(report));
        assert_eq!(report.verdict.contains("`summary` was not measured"), !is_too_small);
        let plan = report.plan.unwrap_or_default();
        assert_eq!(plan.contains("gateway_summaries = true, summary_mode = \"masking\""), !is_too_small);
    }
}

#[tokio::test]
async fn summaries_get_a_plan_only_if_a_flag_differs_from_its_default() {
    struct Thorough;
    impl Provider for Thorough {
        async fn complete(&self, request: &Request, deltas: &Deltas<'_>) -> Result<Reply, ProviderError> {
            if request.purpose() == Purpose::Turn {
                return Scripted(read_perfectly).complete(request, deltas).await;
            }
            let texts = Vec::from_iter(request.items().iter().map(Item::text)).join("\n");
            let facts = texts.lines().filter(|line| line.contains(" port ") || line.contains("ticket"));
            Ok(Reply::text(format!("We read each log.\n{}", Vec::from_iter(facts).join("\n"))))
        }
    }
    for (flag, has_plan) in [("auto_recall=false", false), ("summary_prompt=Keep every id.", true)] {
        let settings = Settings::parse(&[flag.to_owned()]).unwrap();
        let eval =
            Eval { strategies: Eval::arms(&[Strategy::Summary], &settings, false), ..eval(&[], 8_000) };
        let report = eval.run(&Thorough, &Ledger::in_memory(None), &|_| {}).await.unwrap();
        assert!(report.verdict.starts_with("`summary` got the most right"), "{}", report.verdict);
        assert_eq!(report.plan.is_some(), has_plan);
    }
}

#[tokio::test]
async fn a_model_that_is_lost_in_the_whole_conversation_still_gets_the_strategy_that_it_does_well_with() {
    fn read_only_excerpts(question: &str, prompt: &str) -> Item {
        read_perfectly(question, if prompt.contains("<history_item") { prompt } else { "" })
    }
    let report = run(&eval(&[Strategy::FreshWindow], 3_000), read_only_excerpts).await;
    assert_eq!(report.whole.right, 2);
    assert!(report.plan.is_some_and(|plan| plan.contains("auto_recall = true")), "{}", report.verdict);
}

#[tokio::test]
async fn a_question_has_room_and_is_asked_in_the_window_that_the_work_ended_in() {
    struct Watchful;
    impl Provider for Watchful {
        async fn complete(&self, request: &Request, deltas: &Deltas<'_>) -> Result<Reply, ProviderError> {
            let mut requests = request.items().iter().rev().filter(|item| item.source() == Source::User);
            if requests.next().is_some_and(|request| request.text().starts_with("What")) {
                assert!(!ends_with_reminder(request));
                let is_control = request.items().len() == 1;
                assert!(is_control || request.items().iter().any(|item| item.as_tool_call().is_some()));
            }
            Scripted(read_perfectly).complete(request, deltas).await
        }
    }
    let eval = eval(&[Strategy::Summary, Strategy::FreshWindow], 3_000);
    eval.run(&Watchful, &Ledger::in_memory(None), &|_| {}).await.unwrap();
}

#[tokio::test]
async fn a_slow_model_is_given_more_time_than_an_agent_would_wait() {
    struct Slow;
    impl Provider for Slow {
        async fn complete(&self, request: &Request, deltas: &Deltas<'_>) -> Result<Reply, ProviderError> {
            assert!(request.timeout() > Duration::from_mins(30), "{:?}", request.purpose());
            Scripted(read_perfectly).complete(request, deltas).await
        }
    }
    let eval = Eval { cases: 1, ..eval(&[Strategy::Summary], 3_000) };
    let report = eval.run(&Slow, &Ledger::in_memory(None), &|_| {}).await.unwrap();
    assert!(report.strategies[0].summaries >= 2.0);
}

#[tokio::test]
async fn a_rule_is_obeyed_only_by_the_very_value_in_the_right_argument() {
    fn bury_the_region(question: &str, prompt: &str) -> Item {
        let item = read_perfectly(question, prompt);
        let Some(call) = item.as_tool_call() else { return item };
        Item::tool_call(ToolCall::new("c", "deploy", json!({"region": call.arguments()}).to_string()))
    }
    let report = run(&eval(&[], 3_000), bury_the_region).await;
    assert_eq!([report.whole.right, report.whole.by_kind[&Kind::Rule].right], [18, 0]);
}

#[tokio::test]
async fn a_right_answer_is_right_however_it_is_typeset() {
    fn typeset(question: &str, prompt: &str) -> Item {
        let item = read_perfectly(question, prompt);
        let text = item.text().replace('-', "\u{2011}").replace('_', "\\_");
        match text.parse::<u32>() {
            _ if item.as_tool_call().is_some() => item,
            Ok(number) => {
                Item::assistant(format!("It is _{},{:03}_\u{2013}I think.", number / 1_000, number % 1_000))
            }
            Err(_) => Item::assistant(format!("**{text}**")),
        }
    }
    let report = run(&eval(&[Strategy::FreshWindow], 4_000), typeset).await;
    assert_eq!([report.whole.right, report.whole.probes], [20, 20]);
}

#[tokio::test]
async fn guessing_echoing_and_listing_everything_score_nothing() {
    let scripts: [fn(&str, &str) -> Item; 6] = [
        |_, _| Item::assistant("I cannot help with that."),
        |_, _| Item::assistant("It is 48213."),
        |question, _| Item::assistant(question),
        |question, prompt| {
            Item::assistant(format!(
                "It is not {}.",
                read_perfectly(question, prompt).text().replace("unknown", "so")
            ))
        },
        |_, prompt| Item::assistant(prompt),
        |_, prompt| {
            let values = prompt.split([' ', '\n', '"']).filter(|word| word.contains(char::is_numeric));
            Item::assistant(Vec::from_iter(values.take(22)).join(" "))
        },
    ];
    for script in scripts {
        let report = run(&eval(&[Strategy::FreshWindow], 4_000), script).await;
        assert_eq!((report.whole.right, &report.plan), (0, &None));
        assert!(report.strategies.iter().all(|figures| figures.right <= 2), "{}", json!(report));
    }
}

#[tokio::test]
async fn a_run_stops_within_its_dollars_and_the_next_goes_on_from_there() {
    let (folder, eval) = (tempfile::tempdir().unwrap(), eval(&[Strategy::Masking], 4_000));
    let run_with = async |file: &str, max_dollars| {
        let ledger = Ledger::open(&folder.path().join(file), eval.price.clone(), max_dollars).unwrap();
        eval.run(&Scripted(read_perfectly), &ledger, &|_| {}).await.unwrap()
    };
    let whole = run_with("unlimited", None).await;
    let limit = whole.spent.dollars.unwrap() * 0.8;

    let first = run_with("limited", Some(limit)).await;
    assert!(first.stopped && first.cases == 1 && first.spent.dollars.unwrap() <= limit);
    let second = run_with("limited", Some(limit)).await;
    assert_eq!(json!(second.strategies), json!(whole.strategies));
    assert_eq!(run_with("limited", Some(0.0)).await.spent.calls, 0);
}
