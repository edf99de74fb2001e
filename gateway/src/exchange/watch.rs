//! Lets a request and its answer pass byte for byte, and reads them on the way.

use axum::body::Bytes;
use transom_sdk::ProviderError;

use super::outlet::{Outlet, Tail};
use super::{Exchange, Outcome, unanswered};
use crate::json::Object;
use crate::upstream::{Answer, Events, Piece};

pub(super) async fn watch(exchange: &Exchange<'_>, outlet: &mut Outlet) -> Outcome {
    let (body, api) = (exchange.body, exchange.body.api);
    let sent = match exchange.after_joined_response().await {
        Some(following) => following.into(),
        None if body.omits_usage() => body.asking_for_usage(exchange.json).into(),
        None => exchange.incoming.body.clone(),
    };
    match exchange.call(sent).await {
        Ok(Answer::Whole(whole)) => Outcome { reply: whole.json(api), tail: Tail::Whole(whole) },
        Ok(Answer::Stream(events)) => pass(*events, outlet, body.omits_usage()).await,
        Err(error) => unanswered(error, api),
    }
}

async fn pass(mut events: Events, outlet: &mut Outlet, hides_usage: bool) -> Outcome {
    outlet.begin(&events.headers);
    let (last, ended) = loop {
        match events.next().await {
            Piece::More(_, event) if hides_usage && is_only_usage(&event.data) => {}
            Piece::More(frame, _) => outlet.send(frame.0).await,
            Piece::Last(frame, _, ended) => break (frame.0, ended),
            Piece::Closed => break (Bytes::new(), Ok(())),
            Piece::Broken => {
                return Outcome {
                    reply: Err(ProviderError::transient("the stream broke")),
                    tail: Tail::Broken,
                };
            }
        }
    };
    let (reply, rest) = events.finish().await;
    Outcome { reply: ended.and(reply), tail: Tail::Events([&last[..], &rest].concat().into()) }
}

fn is_only_usage(data: &str) -> bool {
    let chunk = Object::parse(data);
    chunk.has("usage") && chunk.list("choices").is_empty()
}
