//! A link to the console holds a code that works once, briefly, so that a browser's history never has a token.
//!
//! Any replica must be able to exchange a code, so the database holds its token meanwhile. That is masked by bytes
//! which only the code gives, and the code itself is stored as a hash.

use std::time::Duration;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::refusal::Refusal;
use crate::store::{Store, with_deadline};
use crate::token::{TokenHash, random_hex};

pub(crate) const CODE_LASTS: Duration = Duration::from_mins(5);

pub(crate) async fn make_code(store: &Store, token: &str, now: Timestamp) -> Result<String, Refusal> {
    let code = random_hex::<16>().map_err(Refusal::internal)?;
    let masked = hex::encode(mask(token.as_bytes(), &code));
    with_deadline(store.save_code(&TokenHash::of(&code), &masked, now, now + CODE_LASTS)).await?;
    Ok(code)
}

pub(crate) async fn exchange(store: &Store, code: &str, now: Timestamp) -> Result<String, Refusal> {
    let masked = with_deadline(store.take_code(&TokenHash::of(code), now)).await?.ok_or(Refusal::BadCode)?;
    let masked = hex::decode(masked).map_err(Refusal::internal)?;
    String::from_utf8(mask(&masked, code)).map_err(Refusal::internal)
}

/// It is its own inverse. Each code is random and masks one token, so no two tokens share any of these bytes.
fn mask(bytes: &[u8], code: &str) -> Vec<u8> {
    let pad = (0_u64..).flat_map(|block| Sha256::digest(format!("{block} {code}")));
    bytes.iter().zip(pad).map(|(byte, pad)| byte ^ pad).collect()
}
