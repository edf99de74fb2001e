//! A server that refuses requests in words that the SDK does not know.

use std::time::Duration;

use transom_sdk::{
    Api, CompactionOutcome, Content, Error, ErrorKind, Item, Part, Purpose, Reply, Request, Strategy,
    ToolOutput,
};

use crate::support::*;

/// Answers every request by its size and contents, as a real server does.
struct Server {
    host: Host,
    refuses: Box<dyn FnMut(&Request) -> bool>,
    status: u16,
    refusals: u32,
}

impl Server {
    async fn new(strategy: Strategy, refuses: impl FnMut(&Request) -> bool + 'static) -> Self {
        let host = Host::on(&client().await, agent_of(model(200_000)), using(strategy)).await;
        Self { host, refuses: Box::new(refuses), status: 400, refusals: 0 }
    }

    /// A turn with one call for each output. Gives the last request.
    async fn turn(&mut self, input: &str, outputs: Vec<ToolOutput>) -> Result<Request, Error> {
        let (session, mut outputs, mut last) = (&mut self.host.session, outputs.into_iter(), None);
        session.begin_turn(input).await?;
        while let Some(request) = session.next_request().await? {
            let reply = match request.purpose() {
                _ if (self.refuses)(&request) => {
                    self.refusals += 1;
                    refusal(self.status)
                }
                Purpose::Turn if outputs.len() > 0 => read("a.rs", 0),
                Purpose::Turn => Ok(Reply::text("Done.")),
                Purpose::Summary => say(&file("summary", 200)),
                _ => block(SUMMARY),
            };
            for call in session.record_reply(&request, reply).await? {
                session.record_output(&call, outputs.next().unwrap()).await?;
            }
            last = Some(request);
        }
        Ok(last.unwrap())
    }

    fn trigger(&self) -> u64 {
        self.host.session.window_use().trigger_tokens
    }
}

/// With a 200, it is the model that refuses.
fn refusal(status: u16) -> Step {
    let body = match status {
        200 => r#"{"choices": [{"message": {"role": "assistant", "refusal": "No."}}]}"#,
        _ => r#"{"error": {"message": "No."}}"#,
    };
    Api::Chat.decode(status, body).map_err(|error| error.with_retry_after(Duration::ZERO))
}

fn files(count: usize, tokens: usize) -> Vec<ToolOutput> {
    (1..=count).map(|number| file(&format!("part{number}.rs"), tokens).into()).collect()
}

fn size(request: &Request) -> u64 {
    request.items().iter().map(Item::estimated_tokens).sum()
}

fn images(request: &Request) -> usize {
    let parts = request.items().iter().flat_map(|item| match item.content() {
        Content::ToolOutput { output, .. } => output.parts(),
        _ => &[],
    });
    parts.filter(|part| matches!(part, Part::Image(_))).count()
}

#[tokio::test]
async fn an_overflow_in_unknown_words_is_cured_and_then_avoided() {
    for strategy in STRATEGIES {
        let mut server = Server::new(strategy, |request| size(request) > 9_000).await;

        server.turn("Fix it.", files(60, 900)).await.unwrap();

        assert!(server.refusals <= 10, "{} refusals", server.refusals);
        assert!(server.host.recorder.outcomes().iter().all(|&outcome| outcome == CompactionOutcome::Ok));
    }
}

#[tokio::test]
async fn a_refused_word_that_is_recalled_fails_no_later_turn() {
    for strategy in STRATEGIES {
        let recalling = |session| using(strategy)(session).flag("auto_recall", true);
        let host = Host::new(recalling).await;
        let refuses = Box::new(|request: &Request| mentions(request, "FORBIDDEN"));
        let mut server = Server { host, refuses, status: 400, refusals: 0 };
        server.turn("Fix it.", files(2, 900)).await.unwrap();
        server.host.compact().await;
        server.turn("The walrus service port FORBIDDEN is 4242.", Vec::new()).await.unwrap_err();
        server.turn("Hello.", Vec::new()).await.unwrap();
        let (refusals, compactions) = (server.refusals, server.host.recorder.compactions().len());

        let last = server.turn("Which port does the walrus service use?", files(2, 10)).await.unwrap();

        assert!(server.refusals > refusals && mentions(&last, "Hello."));
        assert_eq!(server.host.recorder.compactions().len(), compactions);
    }
}

#[tokio::test]
async fn one_result_far_over_the_true_window_is_cut_until_it_fits() {
    for strategy in STRATEGIES {
        let mut server = Server::new(strategy, |request| size(request) > 5_000).await;

        let last = server.turn("Fix it.", files(1, 45_000)).await.unwrap();

        assert!(mentions(&last, "end of part1.rs"));
    }
}

#[tokio::test]
async fn a_refusal_that_no_window_cures_loses_nothing() {
    for strategy in STRATEGIES {
        let is_on = std::rc::Rc::new(std::cell::Cell::new(false));
        let refuses = is_on.clone();
        let mut server = Server::new(strategy, move |_| refuses.get()).await;
        let (before, trigger) = (server.turn("Fix it.", files(9, 900)).await.unwrap(), server.trigger());

        is_on.set(true);
        for input in ["Go on.", "Please."] {
            assert_eq!(server.turn(input, vec![]).await.unwrap_err().kind(), ErrorKind::Provider);
        }
        is_on.set(false);

        assert!(server.turn("Now?", vec![]).await.unwrap().items().starts_with(before.items()));
        assert_eq!((server.host.window(), server.trigger()), (1, trigger));
    }
}

#[tokio::test]
async fn a_refusal_that_does_not_come_again_loses_nothing() {
    let mut calls = 0..;
    let mut server = Server::new(Strategy::Summary, move |_| calls.next() == Some(5)).await;

    server.turn("Fix it.", files(9, 900)).await.unwrap();

    assert_eq!((server.refusals, server.host.window()), (1, 1));
}

#[tokio::test]
async fn refusals_that_end_while_a_summary_is_written_lose_nothing() {
    for last in 6..=9 {
        let mut calls = 0..;
        let refuses = move |_: &Request| calls.next().is_some_and(|call| (5..=last).contains(&call));
        let mut server = Server::new(Strategy::Summary, refuses).await;

        let request = server.turn("Fix it.", files(9, 900)).await.unwrap();

        assert!(server.host.window() == 1 && mentions(&request, "top of part1.rs"));
    }
}

#[tokio::test]
async fn an_overflow_that_reads_as_the_servers_own_fault_fails_one_turn() {
    for (strategy, status) in STRATEGIES.into_iter().flat_map(|one| [(one, 404), (one, 500)]) {
        let mut server = Server::new(strategy, |request| size(request) > 9_000).await;
        server.status = status;
        server.turn("Fix it.", files(12, 900)).await.unwrap_err();

        server.turn("Go on.", files(6, 900)).await.unwrap();
    }
}

#[tokio::test]
async fn an_outage_loses_nothing_at_whichever_call_it_ends() {
    for last in 5..20 {
        let mut calls = 0..;
        let refuses = move |_: &Request| calls.next().is_some_and(|call| (5..=last).contains(&call));
        let mut server = Server::new(Strategy::Summary, refuses).await;
        server.status = 500;
        server.turn("Fix it.", files(4, 900)).await.unwrap();

        while server.turn("Go on.", vec![]).await.is_err() {}

        assert_eq!(server.host.window(), 1);
    }
}

#[tokio::test]
async fn a_server_that_refuses_its_own_fields_in_unknown_words_gets_plain_replies() {
    let reply = r#"{"choices": [{"message": {"role": "assistant", "content": "Hi.", "mood": "good"}}]}"#;
    let mut server =
        Server::new(Strategy::Summary, |request| Api::Chat.encode(request).contains("mood")).await;
    let session = &mut server.host.session;
    session.begin_turn("Hello.").await.unwrap();
    let request = session.next_request().await.unwrap().unwrap();
    session.record_reply(&request, Api::Chat.decode(200, reply)).await.unwrap();

    let last = server.turn("Again.", vec![]).await.unwrap();

    assert_eq!(texts(&last), ["Hello.", "Hi.", "Again."]);
}

#[tokio::test]
async fn a_models_further_refusals_take_no_more_of_the_earlier_work() {
    let mut server = Server::new(Strategy::Summary, |request| mentions(request, "poison")).await;
    server.status = 200;
    server.turn("Fix it.", vec!["Good work.".into(), "Some poison.".into()]).await.unwrap_err();

    server.turn("More poison.", vec![]).await.unwrap_err();

    assert!(mentions(&server.turn("Never mind.", vec![]).await.unwrap(), "Good work."));
}

#[tokio::test]
async fn a_refusal_of_everything_at_the_trigger_costs_no_history() {
    let mut has_begun = false;
    let refuses = move |request: &Request| {
        has_begun |= request.purpose() == Purpose::Summary;
        has_begun
    };
    let mut server = Server::new(Strategy::Summary, refuses).await;

    server.turn("Fix it.", files(9, 30_000)).await.unwrap_err();

    assert_eq!((server.host.window(), server.host.recorder.outcomes()), (1, vec![CompactionOutcome::Failed]));
}

#[tokio::test]
async fn the_oldest_images_give_way_and_the_window_for_text_stays() {
    for status in [400, 413] {
        let mut server = Server::new(Strategy::Summary, |request| images(request) > 20).await;
        server.status = status;
        let trigger = server.trigger();
        let shot = |number| {
            vec![Part::Text(format!("Shot {number}.")), Part::Image("data:image/png;base64,AA".into())]
        };

        let last = server.turn("Look.", (1..=25).map(|number| shot(number).into()).collect()).await.unwrap();

        assert_eq!(
            (images(&last), server.trigger(), server.host.recorder.compactions()),
            (14, trigger, vec![])
        );
        assert!(texts(&last)[2].starts_with("Shot 1.") && texts(&last)[2].contains("1 image"));
        assert_eq!(texts(&last).pop().unwrap(), "Shot 25.");
    }
}

#[tokio::test]
async fn what_a_filter_refuses_leaves_the_window_at_the_next_turn_and_nothing_else_does() {
    for strategy in STRATEGIES {
        for (input, outputs) in [("Some poison.", vec![]), ("Read on.", vec!["Some poison.".into()])] {
            let mut server = Server::new(strategy, |request| mentions(request, "poison")).await;
            server.turn("Fix it.", files(3, 900)).await.unwrap();
            let trigger = server.trigger();

            server.turn(input, outputs).await.unwrap_err();
            let last = server.turn("Never mind.", vec![]).await.unwrap();

            assert!(mentions(&last, "top of part1.rs") && server.trigger() == trigger);
        }
    }
}

#[tokio::test]
async fn a_task_that_the_provider_comes_to_refuse_is_left_behind_as_a_last_resort() {
    for strategy in STRATEGIES {
        let mut calls = 0..;
        let refuses = move |request: &Request| calls.next() > Some(3) && mentions(request, "poison");
        let mut server = Server::new(strategy, refuses).await;
        server.turn("Some poison.", files(9, 900)).await.unwrap_err();

        let last = server.turn("Never mind.", vec![]).await.unwrap();

        assert_eq!(texts(&last).pop().unwrap(), "Never mind.");
    }
}
