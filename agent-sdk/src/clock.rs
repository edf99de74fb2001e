//! The time of day, which pure code is given and never reads.

pub(crate) fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
