//! The last resort for a session whose provider refuses every other window: the open request alone.

use super::draft::Draft;
use super::summary::FALLBACK;
use super::{Drafted, OldWindow, Plan};
use crate::window::Note;

#[derive(Debug)]
pub(super) struct Bare;

impl Plan for Bare {
    fn rebuild(&self, _: &OldWindow<'_>, mut draft: Draft<'_>, _: &[Note]) -> Result<Drafted, String> {
        let request = draft.open_request();
        let slots = [draft.introduction(&[], FALLBACK.trim()), request].concat();
        Ok((slots, Some("the provider refused every window that held the earlier conversation".to_owned())))
    }
}
