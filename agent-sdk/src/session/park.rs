//! Turns that outlive a process.

use super::Session;
use super::calls::handed_out;
use crate::error::{Error, ErrorKind, Result};
use crate::item::ToolCall;
use crate::window::log::Record;
use crate::window::report::TurnEnd;

impl Session {
    /// Sets the turn aside while it waits for the host's tools. It then survives this `Session` and its
    /// process: open the session anywhere, and answer its [`open_calls`](Self::open_calls) to go on.
    /// A turn that stays parked for an hour is cancelled.
    pub async fn park(&mut self) -> Result<()> {
        self.refresh().await?;
        if self.open_calls().is_empty() {
            let message = "only a turn that waits for a tool's output can be parked";
            return Err(Error::new(ErrorKind::OutOfOrder, message));
        }
        self.write(|writer| writer.record(Record::Parked { at_ms: writer.changes.at_ms })).await?;
        self.observer.stop_turn(TurnEnd::Finished, &self.journal.state.carried.tally);
        self.journal.release().await;
        Ok(())
    }

    /// The calls to the host's tools that still need [`record_output`](Self::record_output).
    pub fn open_calls(&self) -> Vec<ToolCall> {
        let state = &self.journal.state;
        state
            .open_calls()
            .filter_map(handed_out)
            .filter(|call| state.setup.is_host_tool(call.name()))
            .collect()
    }

    /// Resumes a parked turn. It is called before a tool call is answered.
    pub(super) async fn take_up_if_parked(&mut self) -> Result<()> {
        if self.journal.is_parked() {
            self.journal.take_lease().await?;
            self.observer.begin_turn(&self.journal.state);
        }
        Ok(())
    }
}
