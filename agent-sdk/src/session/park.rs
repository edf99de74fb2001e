//! Turns that outlive a process.

use super::Session;
use super::calls::handed_out;
use crate::error::{Error, ErrorKind, Result};
use crate::item::ToolCall;
use crate::window::log::Record;
use crate::window::report::TurnEnd;

impl Session {
    /// Sets the turn aside while it waits for the host's tools. It then survives this `Session` and its
    /// process: open the session anywhere, and answer its [`open_calls`](Self::open_calls). Whoever answers the
    /// last one runs the turn from there. A turn that stays parked for an hour is cancelled.
    pub async fn park(&mut self) -> Result<()> {
        if self.open_calls().await?.is_empty() {
            let message = "only a turn that waits for a tool's output can be parked";
            return Err(Error::new(ErrorKind::OutOfOrder, message));
        }
        self.write(|writer| writer.record(Record::Parked { at_ms: writer.changes.at_ms, broke_off: None }))
            .await?;
        self.observer.stop_turn(TurnEnd::Finished, &self.journal.state.carried.tally);
        self.journal.release().await;
        Ok(())
    }

    /// The calls to the host's tools that still need [`record_output`](Self::record_output).
    pub async fn open_calls(&mut self) -> Result<Vec<ToolCall>> {
        self.refresh_with_parked_turn().await?;
        let state = &self.journal.state;
        let calls = state.open_calls().filter_map(handed_out);
        Ok(calls.filter(|call| state.setup.is_host_tool(call.name())).collect())
    }

    /// Whether this `Session` is running a turn, which dropping it would cancel. Nobody runs a parked turn.
    pub fn is_running(&self) -> bool {
        self.journal.has_lease()
    }

    /// As `refresh`, and also finds a turn that another process has begun and parked.
    pub(super) async fn refresh_with_parked_turn(&mut self) -> Result<()> {
        self.journal.look_for_parked_turn().await?;
        self.refresh().await
    }

    /// Comes before a call is answered, since the last answer sets a parked turn running again.
    pub(super) async fn resume_if_last_call(&mut self) -> Result<()> {
        if self.journal.is_parked() && self.journal.state.open_calls().count() == 1 {
            self.journal.take_lease().await?;
            self.observer.begin_turn(&self.journal.state);
        }
        Ok(())
    }
}
