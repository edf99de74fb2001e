//! The pieces that a next window is made of, each cut to the room that is left.

use crate::item::{Item, Source};
use crate::model::Offer;
use crate::text::frame::Frame;
use crate::window::budget::Budget;
use crate::window::slot::{Slot, View, share_out, steps, total};
use crate::window::state::State;

/// A quoted request shorter than this would be mostly frame.
const LEAST_QUOTE: u64 = 96;
const SUMMARY_FRAME: u64 = 32;

/// Hands out pieces in order of importance, and counts them against the next window.
pub(super) struct Draft<'a> {
    state: &'a State,
    pub budget: &'a Budget,
    /// The built-in tools of the next window.
    pub offer: Offer,
    taken: u64,
}

impl<'a> Draft<'a> {
    pub(super) fn new(state: &'a State, budget: &'a Budget, offer: Offer) -> Self {
        Self { state, budget, offer, taken: 0 }
    }

    /// `share`, reduced if the window is so full that the model would have no room to work.
    pub(super) fn allow(&self, share: u64) -> u64 {
        share.min(self.budget.capacity().saturating_sub(self.taken) / 2)
    }

    pub(super) fn taken(&self) -> u64 {
        self.taken
    }

    pub(super) fn take(&mut self, slots: Vec<Slot>) -> Vec<Slot> {
        self.taken += total(&slots);
        slots
    }

    /// The system messages that a proxy's agent keeps in its history, each once. If they are too many, those
    /// that the conversation opened with stay, and then the newest.
    pub(super) fn instructions(&mut self) -> Vec<Slot> {
        let all = self.state.slots.iter().filter(|slot| slot.source() == Source::Instructions);
        let first_reply = self.state.carried.first_reply.unwrap_or(u64::MAX);
        let (opening, later): (Vec<&Slot>, Vec<&Slot>) = all.partition(|slot| slot.item.id < first_reply);
        let (mut kept, mut left) = (Vec::<Slot>::new(), self.allow(u64::MAX));
        for slot in opening.into_iter().chain(later.into_iter().rev()) {
            if slot.tokens <= left && kept.iter().all(|other| other.item.content != slot.item.content) {
                left -= slot.tokens;
                kept.extend(slot.carried(self.offer.history));
            }
        }
        kept.sort_by_key(|slot| slot.item.id);
        self.take(kept)
    }

    /// The open turn's request, word for word, and what the user has added to it.
    pub(super) fn open_request(&mut self) -> Vec<Slot> {
        let request = self.state.request().map(|request| Slot::whole(request, View::Plain));
        let request = self.take(request.into_iter().collect());
        let is_added =
            |slot: &&Slot| self.state.is_of_request(slot) && Some(&slot.item) != self.state.request();
        let added = Vec::from_iter(self.state.slots.iter().filter(is_added).map(|slot| &slot.item));
        let added = share_out(&added, View::Plain, self.allow(self.budget.room() / 2), self.offer.history);
        [request, self.take(added)].concat()
    }

    /// Earlier requests that went unanswered. They are kept because the open one may say only "continue".
    pub(super) fn interrupted_requests(&mut self) -> Vec<Slot> {
        let share = self.allow(self.budget.room() / 8);
        let ids = self.state.carried.interrupted.iter();
        let requests: Vec<&Item> = ids.filter_map(|id| self.state.items.get(id)).collect();
        let slots = share_out(&requests, View::Interrupted, share, self.offer.history);
        let fits = self.taken + total(&slots) <= self.budget.capacity();
        self.take(if fits { slots } else { Vec::new() })
    }

    /// The task: the interrupted requests and the open one, in the order made.
    pub(super) fn live_request(&mut self) -> Vec<Slot> {
        let open = self.open_request();
        [self.interrupted_requests(), open].concat()
    }

    /// The SDK's introduction to the new window. It is left out if the request needs all the room.
    pub(super) fn introduction(&mut self, attributes: &[(&str, &str)], text: &str) -> Vec<Slot> {
        let item = Item::written(Source::Guidance, Frame::ContextWindow.around(attributes, text));
        let slot = Slot::whole(&item, View::Plain);
        let fits = self.taken == 0 || self.taken + slot.tokens <= self.budget.capacity();
        self.take(if fits { vec![slot] } else { Vec::new() })
    }

    /// A new summary, cut if its writer went over `share`.
    pub(super) fn summary(&mut self, summary: &Item, share: u64) -> Vec<Slot> {
        let slot = Slot::within(summary, View::Plain, self.allow(share + SUMMARY_FRAME), self.offer.history);
        let fits = self.taken + slot.tokens <= self.budget.capacity();
        self.take(if fits { vec![slot] } else { Vec::new() })
    }

    /// The newest of `summaries` that fit in `share` as they are.
    pub(super) fn earlier_summaries<'s>(
        &mut self,
        summaries: impl DoubleEndedIterator<Item = &'s Slot>,
        share: u64,
    ) -> Vec<Slot> {
        let pieces = summaries.map(|slot| slot.carried(self.offer.history).into_iter().collect());
        let kept = newest_within(pieces, self.allow(share));
        self.take(kept)
    }

    /// What the provider's last compaction returned, if it fits in `share`. It cannot be cut.
    pub(super) fn provider_block(&mut self, share: u64) -> Vec<Slot> {
        let block = self.state.provided();
        self.take(if total(block) <= self.allow(share) { block.to_vec() } else { Vec::new() })
    }

    /// A reply with the results of its calls, or nothing if even cut results are over `share`.
    pub(super) fn round(&mut self, round: &[Slot], share: u64) -> Vec<Slot> {
        let allowance = self.allow(share);
        let (outputs, reply): (Vec<&Slot>, Vec<&Slot>) =
            round.iter().partition(|slot| slot.source() == Source::Tool);
        let outputs: Vec<&Item> = outputs.iter().map(|slot| &slot.item).collect();
        // A reply whose reasoning leaves no room for the results comes without it.
        for carry in [Slot::carried, Slot::plain] {
            let mut slots: Vec<Slot> =
                reply.iter().filter_map(|slot| carry(slot, self.offer.history)).collect();
            let left = allowance.saturating_sub(total(&slots));
            slots.extend(share_out(&outputs, View::Plain, left, self.offer.history));
            if total(&slots) <= allowance {
                return self.take(slots);
            }
        }
        Vec::new()
    }

    /// The newest steps of `slots` that fit in `share` as they are, leaving out what other pieces bring.
    pub(super) fn recent_steps(&mut self, slots: &[Slot], share: u64) -> Vec<Slot> {
        let raw = steps(slots).filter(|step| step.iter().all(|slot| is_raw(self.state, slot)));
        let pieces =
            raw.map(|step| step.iter().filter_map(|slot| slot.carried(self.offer.history)).collect());
        let kept = newest_within(pieces, self.allow(share));
        self.take(kept)
    }

    /// The model's last answer, after the request that it answered. "Yes, do that" means nothing without them.
    pub(super) fn last_exchange(&mut self, share: u64) -> Vec<Slot> {
        let is_answer = |step: &&[Slot]| step.iter().all(|slot| slot.source() == Source::Model);
        let before_task = self.state.slots.iter().take_while(|slot| !is_live(self.state, slot)).count();
        let answer = steps(&self.state.slots[..before_task]).rfind(is_answer).unwrap_or_default();
        let answer = Vec::from_iter(answer.iter().map(|slot| &slot.item).filter(|item| item.is_assistants()));
        let Some(first) = answer.first() else { return Vec::new() };

        let (allowance, readable) = (self.allow(share), self.offer.history);
        let mut requests = self.state.slots.iter().map(|slot| &slot.item);
        let request = requests.rfind(|item| item.source == Source::User && item.id < first.id);
        let quoted = request.map(|request| Slot::within(request, View::Past, allowance / 4, readable));
        let mut slots = Vec::from_iter(quoted);
        slots.extend(share_out(&answer, View::Plain, allowance.saturating_sub(total(&slots)), readable));
        self.take(if total(&slots) <= allowance { slots } else { Vec::new() })
    }

    /// The newest finished requests from before item `before` that fit in `share`, quoted as past.
    pub(super) fn past_requests(&mut self, before: u64, share: u64) -> Vec<Slot> {
        let mut left = self.allow(share);
        let mut kept = Vec::new();
        let requests = self.state.slots.iter().filter(|slot| slot.source() == Source::User);
        for request in requests.rev().filter(|slot| slot.item.id < before && !is_live(self.state, slot)) {
            // One long request must not crowd out all the short ones before it.
            let allowance = left.min((share / 2).max(LEAST_QUOTE));
            let slot = Slot::within(&request.item, View::Past, allowance, self.offer.history);
            if slot.tokens > left || (slot.entry.cut.is_some() && allowance < LEAST_QUOTE) {
                break;
            }
            left -= slot.tokens;
            kept.push(slot);
        }
        kept.reverse();
        self.take(kept)
    }
}

/// The last of `pieces` that fit in `allowance` together, in order.
fn newest_within(pieces: impl DoubleEndedIterator<Item = Vec<Slot>>, allowance: u64) -> Vec<Slot> {
    let mut taken = 0;
    let fitting = pieces.rev().take_while(|piece| {
        taken += total(piece);
        taken <= allowance
    });
    fitting.collect::<Vec<_>>().into_iter().rev().flatten().collect()
}

/// The first and last of the logged items that `slots` are, or stand for.
pub(super) fn covered_by(slots: &[Slot]) -> Option<(u64, u64)> {
    let ranges = slots.iter().filter_map(|slot| match slot.source() {
        Source::Summary => slot.item.covers,
        Source::Guidance if !slot.item.is_assistants() || slot.entry.view == View::Provided => None,
        _ => Some((slot.item.id, slot.item.id)),
    });
    ranges.reduce(|all, range| (all.0.min(range.0), all.1.max(range.1)))
}

/// Whether the slot is unsummarised conversation other than the live request, which a summary must cover.
pub(super) fn is_raw(state: &State, slot: &Slot) -> bool {
    slot.item.is_conversation()
        && matches!(slot.entry.view, View::Received | View::Plain)
        && !is_live(state, slot)
}

pub(super) fn is_live(state: &State, slot: &Slot) -> bool {
    state.is_of_request(slot) || state.carried.interrupted.contains(&slot.item.id)
}

/// The open turn's replies that are in the window, each with the results of its calls, newest first.
pub(super) fn rounds(state: &State) -> impl Iterator<Item = &[Slot]> {
    let request = state.carried.turn.as_ref().map_or(u64::MAX, |turn| turn.request);
    let in_turn = move |slot: &Slot| slot.source() == Source::Model && slot.item.id > request;
    steps(&state.slots).rev().filter(move |step| step.first().is_some_and(in_turn))
}

/// What the SDK said to the reply that `slots` end with, such as that its calls were cut off. Without it, an
/// open turn would leave the model nothing to answer.
pub(super) fn remark_after(state: &State, slots: &[Slot]) -> Option<Slot> {
    let last = slots.last().filter(|slot| slot.source() == Source::Model && state.carried.turn.is_some())?;
    let next = state.slots.iter().skip_while(|slot| slot.item.id != last.item.id).nth(1)?;
    (next.source() == Source::Guidance).then(|| next.clone())
}

/// Puts pieces of conversation back in the order that they were said.
pub(super) fn in_order(pieces: impl IntoIterator<Item = Vec<Slot>>) -> Vec<Slot> {
    let pieces: Vec<Vec<Slot>> = pieces.into_iter().collect();
    let mut ordered: Vec<&[Slot]> = pieces.iter().flat_map(|piece| steps(piece)).collect();
    ordered.sort_by_key(|step| step.first().map(|slot| slot.item.id));
    ordered.concat()
}
