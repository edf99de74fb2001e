//! Being told of what matters, by a receiver that is not always well.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::support::{ADMIN, Plane, event, eventually, open_database, settings_in, turn};

/// It answers with `status`, but always refuses a notice whose reason is "poison".
struct Receiver {
    url: String,
    status: Arc<AtomicU16>,
    posts: mpsc::UnboundedReceiver<(u16, Value)>,
}

impl Receiver {
    async fn answering(status: u16) -> Self {
        let status = Arc::new(AtomicU16::new(status));
        let (sender, posts) = mpsc::unbounded_channel();
        let usual = status.clone();
        let take = move |Json(body): Json<Value>| async move {
            let status = if body["why"] == "poison" { 400 } else { usual.load(Ordering::SeqCst) };
            let _ = sender.send((status, body));
            StatusCode::from_u16(status).unwrap()
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(take)).into_future());
        Self { url, status, posts }
    }

    async fn plane_in(&self, folder: TempDir) -> Plane {
        Plane::run(settings_in(folder.path()).admin_token(ADMIN).webhook(&self.url), folder).await
    }

    async fn plane(&self) -> Plane {
        self.plane_in(TempDir::new().unwrap()).await
    }

    /// The body of the next post that it answered with `status`.
    async fn next(&mut self, status: u16) -> Value {
        let post = async || self.posts.try_recv().ok().filter(|(answered, _)| *answered == status);
        eventually(post).await.1
    }

    fn recover(&self) {
        self.status.store(200, Ordering::SeqCst);
    }
}

async fn kill(plane: &Plane, flag: &str, why: &str) {
    plane.post(&format!("/v1/flags/{flag}/kill"), json!({ "why": why })).await.ok();
}

#[tokio::test]
async fn what_people_do_is_told_in_order_and_their_words_stay_text() {
    let mut receiver = Receiver::answering(200).await;
    let plane = receiver.plane().await;
    plane.steer(&["start", "force", "force", "force", "force", "rollback"]).await;
    kill(&plane, "carry_over", "<!channel> look").await;

    let completion = receiver.next(200).await;
    assert_eq!(completion["event"], "completion");
    assert!(completion["text"].as_str().unwrap().contains("forced it past the hold baking."));
    assert_eq!(receiver.next(200).await["event"], "rollback");
    let kill = receiver.next(200).await;
    assert_eq!(
        kill["text"],
        "The flag carry_over was killed by env:TRANSOM_ADMIN_TOKEN. &lt;!channel&gt; look"
    );
    assert_eq!((&kill["event"], &kill["why"]), (&json!("kill"), &json!("<!channel> look")));
}

#[tokio::test]
async fn the_servers_own_decisions_are_told() {
    let mut receiver = Receiver::answering(200).await;
    let plane = receiver.plane().await;
    let plan = "[rollouts.fresh-windows]
        set = { token_budget = true }
        unit = 'session'
        stages = [{ percent = 100, bake = '1s', approve = true }]";
    plane.apply(plan).await.ok();
    plane.steer(&["start"]).await;
    plane.report("b-1", &[turn("s-1", "treatment")]).await.ok();
    let approval = receiver.next(200).await;
    assert_eq!(approval["event"], "approval_needed");
    assert!(approval["text"].as_str().unwrap().contains("transom rollout promote fresh-windows"));

    let failed_turn = |number: usize| {
        let mut turn = turn(&format!("s-{}", number % 5), "treatment");
        (turn["user"], turn["failed"]) = (turn["session"].clone(), json!(true));
        turn
    };
    plane.report("b-2", &(0..25).map(failed_turn).collect::<Vec<_>>()).await.ok();
    let rollback = receiver.next(200).await;
    assert_eq!((&rollback["event"], &rollback["detail"]["reason"]), (&json!("rollback"), &json!("tripwire")));
}

#[tokio::test]
async fn an_alarm_after_completion_is_told_and_shown_to_prometheus() {
    let mut receiver = Receiver::answering(200).await;
    let plane = receiver.plane().await;
    plane
        .apply("rollouts.fresh-windows = { set.token_budget = true, stages = [{ percent = 100 }] }")
        .await
        .ok();
    plane.steer(&["start"]).await;
    assert_eq!(receiver.next(200).await["event"], "completion");

    let failure = |user| event("turn", "main", "treatment", json!({ "user": user, "failed": true }));
    plane.report("b-1", &Vec::from_iter(["a", "b", "c"].repeat(3).into_iter().map(failure))).await.ok();
    let alarm = receiver.next(200).await;
    assert_eq!([&alarm["event"], &alarm["action"]], ["alarm", "rollout.alarm"]);
    assert!(alarm["text"].as_str().unwrap().contains("3 users are badly hit"), "{alarm}");
    let metrics = plane.anonymous(reqwest::Method::GET, "/metrics").bearer_auth(ADMIN).send().await.unwrap();
    assert!(metrics.text().await.unwrap().contains("transom_rollout_alarm{rollout=\"fresh-windows\"} 1"));
}

#[tokio::test]
async fn an_outage_delays_notices_and_no_change() {
    let mut receiver = Receiver::answering(503).await;
    let plane = receiver.plane().await;
    kill(&plane, "carry_over", "first").await;
    receiver.next(503).await;
    kill(&plane, "token_budget", "second").await;

    receiver.recover();
    assert_eq!(receiver.next(200).await["why"], "first");
    assert_eq!(receiver.next(200).await["why"], "second");
}

#[tokio::test]
async fn a_restart_sends_what_was_owed_and_nothing_else() {
    let mut receiver = Receiver::answering(200).await;
    let without_webhook = Plane::start().await;
    kill(&without_webhook, "summary_mode", "history").await;

    let plane = receiver.plane_in(without_webhook.stop().await).await;
    kill(&plane, "carry_over", "delivered").await;
    assert_eq!(receiver.next(200).await["why"], "delivered");
    receiver.status.store(503, Ordering::SeqCst);
    kill(&plane, "token_budget", "owed").await;
    receiver.next(503).await;

    let folder = plane.stop().await;
    receiver.recover();
    let _plane = receiver.plane_in(folder).await;
    assert_eq!(receiver.next(200).await["why"], "owed");
}

#[tokio::test]
async fn a_notice_that_is_always_refused_is_given_up() {
    let mut receiver = Receiver::answering(200).await;
    let plane = receiver.plane().await;
    kill(&plane, "carry_over", "poison").await;
    kill(&plane, "token_budget", "next").await;

    receiver.next(400).await;
    assert_eq!(receiver.next(200).await["why"], "next");
}

#[tokio::test]
async fn what_happened_long_ago_while_the_webhook_was_off_is_not_told() {
    let mut receiver = Receiver::answering(200).await;
    let without_webhook = Plane::start_in(receiver.plane().await.stop().await).await;
    kill(&without_webhook, "carry_over", "stale").await;
    let folder = without_webhook.stop().await;
    let two_days_pass = sqlx::query("UPDATE revisions SET made_at = made_at - 2 * 86400000");
    two_days_pass.execute(&mut open_database(folder.path()).await).await.unwrap();

    let plane = receiver.plane_in(folder).await;
    kill(&plane, "token_budget", "fresh").await;
    assert_eq!(receiver.next(200).await["why"], "fresh");
}
