//! Finds, forks or creates the branch of a request.

use std::sync::Arc;

use super::{Arrival, Branch, Mark, Proxy, Start, Work};
use crate::compaction;
use crate::engine::writer::Writer;
use crate::engine::{arrival, proxied};
use crate::error::{Error, ErrorKind, Result};
use crate::journal::Journal;
use crate::session::SessionBuilder;
use crate::session::refresh::attribution;
use crate::store::Conversation;
use crate::window::log::{Attribution, Record};
use crate::window::settings::Settings;
use crate::window::setup::Setup;

impl Proxy {
    /// Logs what a request brings, and gives its branch. `builder` names the model, the user and the attributes.
    ///
    /// A branch that another request has, or has just changed, is a [conflict](ErrorKind::Conflict). Look its
    /// marks up again, or fork it.
    pub async fn open(&self, builder: SessionBuilder, start: Start, arrival: Arrival) -> Result<Branch> {
        builder.agent.0.check()?;
        self.shared.wait_for_first_flags().await;
        let id = match &start {
            Start::New(id) => id,
            Start::At(mark) | Start::Fork(mark) | Start::Compacted(mark) => &mark.conversation,
        };
        let conversation = Conversation { user: builder.user_id().to_owned(), id: id.clone() };
        let mut journal = match &start {
            Start::New(_) => self.create(&builder, &conversation, &arrival).await?,
            Start::At(mark) if mark.is_head => self.load(mark).await?,
            Start::At(mark) | Start::Fork(mark) => self.fork(mark, &conversation, arrival.work).await?,
            Start::Compacted(mark) => self.load(mark).await?,
        };
        journal.take_lease().await?;
        let compacted =
            matches!(start, Start::Compacted(_)).then(|| self.cache.take_summary(&conversation.key()));
        Branch::open(self.clone(), builder, journal, conversation, arrival, compacted).await
    }

    async fn load(&self, mark: &Mark) -> Result<Journal> {
        let journal = match self.cache.take(mark) {
            Some(state) => Journal::new(&self.shared.store, mark.session, state),
            None => Journal::open(&self.shared.store, mark.session).await?,
        };
        if mark.is_head && journal.state.last_item != mark.item {
            return Err(Error::new(ErrorKind::Conflict, "the branch has gone on since its mark was read"));
        }
        Ok(journal)
    }

    /// If the fork goes on with a turn that its parent has parked, the parent's share of it is no turn of its own.
    async fn fork(&self, mark: &Mark, conversation: &Conversation, work: Work) -> Result<Journal> {
        let store = &self.shared.store;
        let begin = |writer: &mut Writer<'_>, _| {
            writer.changes.conversation = Some(conversation.key());
            writer.record(Record::Inherited { at_ms: writer.changes.at_ms });
        };
        let fork =
            Journal::fork_with(store, &branch_id(conversation), mark.session, mark.item, begin).await?;
        let request = |journal: &Journal| journal.state.carried.turn.as_ref().map(|turn| turn.request);
        if work != Work::NewTurn
            && let Ok(mut parent) = Journal::open(store, mark.session).await
            && parent.is_parked()
            && request(&parent) == request(&fork)
        {
            parent.write(arrival::hand_over_turn).await?;
        }
        Ok(fork)
    }

    /// A conversation's first branch takes its id, and settles its arms and whether it is managed.
    async fn create(
        &self,
        builder: &SessionBuilder,
        conversation: &Conversation,
        arrival: &Arrival,
    ) -> Result<Journal> {
        let (store, flags, context) =
            (&self.shared.store, self.shared.flags(), builder.context(&conversation.id));
        let (settings, _) = Settings::read(&flags, &context);
        let drawn = Attribution { session: Some(conversation.id.clone()), ..attribution(&flags, &context) };
        let first = match store.find_mirror(&conversation.key()).await? {
            Some(key) => Some(store.fold(key, store.load_window(key, None).await?.log).await?),
            None => None,
        };
        let (is_managed, attribution) = match &first {
            Some(first) => (first.setup.is_managed(), proxied::reassigned(first, drawn, &flags, &context)),
            None => proxied::assigned(drawn, &flags, &context, arrival.can_be_managed),
        };
        let settings = if is_managed { settings } else { settings.for_watching() };
        let mut outline = builder.agent.0.outline();
        outline.proxied = Some(arrival.proxied(is_managed));
        let offer = compaction::offer(&settings, false);
        let setup = Arc::new(Setup::new(outline, &[], settings, offer));

        let is_first = first.is_none() && !arrival.stands_alone;
        let begin = |writer: &mut Writer<'_>| {
            writer.changes.owner = Some(conversation.user.clone());
            writer.changes.conversation = Some(conversation.key());
            writer.changes.origin = is_first.then(|| conversation.key());
        };
        // Another user's session may have the conversation's id.
        for id in is_first.then(|| conversation.id.clone()).into_iter().chain([branch_id(conversation)]) {
            if let Some(journal) =
                Journal::create(store, &id, attribution.clone(), setup.clone(), begin).await?
            {
                return Ok(journal);
            }
        }
        Err(Error::new(ErrorKind::Conflict, "another request has just begun the conversation"))
    }
}

fn branch_id(conversation: &Conversation) -> String {
    format!("{}.{:012x}", conversation.id, fastrand::u64(..1 << 48))
}
