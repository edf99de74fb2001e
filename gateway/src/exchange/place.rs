//! Opens the branch that a request belongs to.

use std::time::Duration;

use transom_sdk::proxy::{Arrival, Branch, Start};
use transom_sdk::{Agent, Error, ErrorKind, Model, SessionBuilder};

use super::Exchange;
use crate::caller::Purpose;
use crate::matching::Match;
use crate::wire::splice::signed_prefix;

/// A retry can arrive a moment before the request that it replaces has let go of its branch. A branch that is
/// busy for longer is in use, and is forked.
const TRIES: u32 = 5;
const BETWEEN_TRIES: Duration = Duration::from_millis(20);
/// The window of a model that is only watched, which nothing is measured against.
const ANY_WINDOW: u64 = 1_000_000;

impl Exchange<'_> {
    pub(super) async fn open(&self) -> Result<Branch, Error> {
        for _ in 0..TRIES {
            match self.open_at(self.find().await?).await {
                Err(error) if error.kind() == ErrorKind::Conflict => tokio::time::sleep(BETWEEN_TRIES).await,
                opened => return opened,
            }
        }
        let mut found = self.find().await?;
        found.start = match found.start {
            Start::At(mark) => Start::Fork(mark),
            Start::Compacted(mark) => Start::New(mark.conversation),
            start => start,
        };
        self.open_at(found).await
    }

    pub(super) async fn find(&self) -> Result<Match, Error> {
        let (proxy, matcher) = (&self.shared.proxy, self.matcher);
        if let Some(found) = matcher.continuation(&proxy.marks(&self.user(), matcher.likely_keys()).await?) {
            return Ok(found);
        }
        let marks = proxy.marks(&self.user(), matcher.all_keys()).await?;
        Ok(matcher.continuation(&marks).unwrap_or_else(|| matcher.otherwise(&marks)))
    }

    async fn open_at(&self, found: Match) -> Result<Branch, Error> {
        let mut arrival = self.matcher.arrival(&found);
        arrival.fixed_key = signed_prefix(self.body);
        let model = self.caller.model(self.body, &self.shared.settings);
        // A title or a flattened history has no window to be given, and says nothing of its conversation.
        arrival.stands_alone = self.caller.purpose != Purpose::Work && matches!(found.start, Start::New(_));
        if let Some(obstacle) = self.obstacle(model.as_ref(), &arrival).filter(|_| !arrival.stands_alone) {
            self.shared
                .warn_once(format!("a request to `{}` can only be watched: {obstacle}", self.body.model()));
            arrival.can_be_managed = false;
        }
        self.shared.proxy.open(self.session(model), found.start, arrival).await
    }

    fn obstacle(&self, model: Option<&Model>, arrival: &Arrival) -> Option<&'static str> {
        self.body.obstacle().or(match model {
            None => Some("the size of its window is not known; give it with --context-window"),
            Some(model) if !arrival.leaves_room_in(model) => {
                Some("its instructions and tools leave no room in the window; check --context-window")
            }
            Some(_) if self.body.tools().is_empty() && self.shared.refuses_tools(&self.body.model()) => {
                Some("the model takes no tools")
            }
            Some(_) => None,
        })
    }

    fn session(&self, model: Option<Model>) -> SessionBuilder {
        let model = model.unwrap_or_else(|| Model::new(self.body.model(), ANY_WINDOW));
        let session = self.shared.client.session(&Agent::new(model)).user(self.user());
        self.caller
            .attributes
            .iter()
            .fold(session, |session, (name, value)| session.attribute(name, value.clone()))
    }

    pub(super) fn user(&self) -> String {
        self.caller.user.clone().unwrap_or_else(|| self.shared.client.context().user().to_owned())
    }
}
