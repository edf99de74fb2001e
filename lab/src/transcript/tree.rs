//! A conversation whose records name their parents, and so form a tree. Going back to edit a request
//! starts a new branch, and the branch that was written last is the conversation.

use std::collections::{HashMap, HashSet};

use transom_sdk::{Item, Source};

use super::Transcript;

/// A record's place in the tree. Any of these may be empty.
pub(super) struct Link<'a> {
    pub(super) id: &'a str,
    pub(super) parent: &'a str,
    /// Shared by the records that one response of the model is split over.
    pub(super) response: &'a str,
}

#[derive(Default)]
pub(super) struct Tree {
    /// Each comes after its parent.
    nodes: Vec<Node>,
    positions: HashMap<String, usize>,
}

struct Node {
    parent: Option<usize>,
    response: Option<String>,
    items: Vec<Item>,
}

impl Tree {
    /// A record whose parent is lost follows the one before it. One that is written again is ignored.
    pub(super) fn add(&mut self, link: &Link<'_>, items: Vec<Item>) {
        if self.positions.get(link.id).is_some_and(|&known| self.nodes[known].items == items) {
            return;
        }
        let parent = self.positions.get(link.parent).copied().or(self.nodes.len().checked_sub(1));
        if !link.id.is_empty() {
            self.positions.insert(link.id.to_owned(), self.nodes.len());
        }
        let response = (!link.response.is_empty()).then(|| link.response.to_owned());
        self.nodes.push(Node { parent, response, items });
    }

    /// Adds the conversation to `transcript`, with each response in one piece ahead of its results.
    pub(super) fn finish(self, transcript: &mut Transcript) {
        let abandoned = self.abandoned();
        let (mut items, mut after_response) = (Vec::new(), Vec::new());
        let mut response = None;
        for (node, is_abandoned) in self.nodes.into_iter().zip(abandoned) {
            if is_abandoned {
                transcript.abandoned += usize::from(!node.items.is_empty());
            } else if node.is_request_or_response() {
                if node.response.is_none() || node.response != response {
                    items.append(&mut after_response);
                }
                response = node.response;
                items.extend(node.items);
            } else {
                after_response.extend(node.items);
            }
        }
        items.append(&mut after_response);
        transcript.conversations.push(items);
    }

    /// Parallel calls and their results fork the tree too, so a side branch is abandoned only from
    /// where it holds another request or another response.
    fn abandoned(&self) -> Vec<bool> {
        let last = self.nodes.iter().rposition(Node::is_request_or_response);
        let path: HashSet<usize> = std::iter::successors(last, |&index| self.nodes[index].parent).collect();
        let responses: HashSet<&String> =
            path.iter().filter_map(|&index| self.nodes[index].response.as_ref()).collect();

        let mut abandoned: Vec<bool> = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let is_live =
                path.contains(&index) || node.response.as_ref().is_some_and(|id| responses.contains(id));
            let follows_abandoned = node.parent.is_some_and(|parent| abandoned[parent]);
            abandoned.push(!is_live && (node.is_request_or_response() || follows_abandoned));
        }
        abandoned
    }
}

impl Node {
    /// Whether it is a request or a response, and not a result, context or bookkeeping.
    fn is_request_or_response(&self) -> bool {
        self.items.first().is_some_and(|item| matches!(item.source(), Source::User | Source::Model))
    }
}
