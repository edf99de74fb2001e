//! Puts a trip into words.

use transom_events::Scale;

use super::{Hits, Sign, Slice, Trip};
use crate::judge::numbers;
use crate::judge::{PerArm, count};

impl Trip {
    pub(crate) fn in_words(&self) -> String {
        match self {
            Self::InSlice { slice, sign, hits, culprit } => in_slice(slice, *sign, *hits, culprit.as_ref()),
            Self::WithoutControl { metric, broken, treatment, control } => {
                let against = match control {
                    Some(control) => format!(" against {} in control", share(*control)),
                    None => ", with no control".to_owned(),
                };
                let broken = count(*broken, "user");
                format!("`{metric}` is {}{against}; {broken} are badly hit.", share(*treatment))
            }
        }
    }
}

fn share(share: f64) -> String {
    numbers::value(Scale::Share, share)
}

fn in_slice(slice: &Slice, sign: Sign, hits: PerArm<Hits>, culprit: Option<&Slice>) -> String {
    let PerArm { treatment, control } = hits;
    let what = match sign {
        Sign::FailedTurns => "are hit by `failed_turns`",
        Sign::CancelledTurns => "are hit by `cancelled_turns`",
        Sign::FailedCompactions => "are hit by `failed_compactions`",
        Sign::FailedAfterCompaction => "are hit by `failed_turns` afterwards",
        Sign::Silent | Sign::Unfinished => "went silent without ending the turn",
    };
    let mostly = culprit.map(|culprit| format!(" Most of those that are hit are {}.", which(culprit)));
    format!(
        "Of {} {}, {} {what}, against {} of {} in control.{}",
        count(treatment.sessions, "treated session"),
        which(slice),
        treatment.hit,
        control.hit,
        control.sessions,
        mostly.unwrap_or_default()
    )
}

fn which(slice: &Slice) -> String {
    match slice {
        Slice::All => "in all".to_owned(),
        Slice::Model(model) => format!("on the model `{model}`"),
        Slice::Version(version) => format!("on agent version `{version}`"),
        Slice::Compacted => "that compacted".to_owned(),
        Slice::Newest => "that reported last".to_owned(),
    }
}
