//! Reads a request's body within the limits on its size and its time.

use std::io::Read;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use flate2::read::MultiGzDecoder;
use futures_util::StreamExt;

use super::budget::{Allowance, MIB};
use crate::refusal::Refusal;

const GUNZIP_STEP_BYTES: usize = 16 << 10;

/// The whole body of a request to a guarded route.
pub(super) async fn read_body(request: Request, limit_mib: usize) -> Result<Vec<u8>, Refusal> {
    let (parts, body) = request.into_parts();
    let allowance = parts.extensions.get().ok_or_else(|| Refusal::internal("an open route reads a body"))?;
    read_at_most(body, limit_mib * MIB, allowance).await?.ok_or(Refusal::BodyTooLarge { limit_mib })
}

/// The whole body, or `None` as soon as it is announced or proves to be longer than `limit` bytes.
pub(super) async fn read_at_most(
    body: Body,
    limit: usize,
    allowance: &Allowance,
) -> Result<Option<Vec<u8>>, Refusal> {
    let expected = body.size_hint().exact().map_or(Ok(limit), usize::try_from).unwrap_or(usize::MAX);
    if expected > limit {
        return Ok(None);
    }
    let reading = async {
        let mut chunks = body.into_data_stream();
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Refusal::CutShort)?;
            if bytes.len() + chunk.len() > limit {
                return Ok(None);
            }
            allowance.append(&mut bytes, &chunk, expected)?;
        }
        Ok(Some(bytes))
    };
    tokio::select! {
        biased;
        read = reading => read,
        refusal = allowance.time_out(limit) => Err(refusal),
    }
}

/// The plain bytes, or `None` as soon as they prove longer than `limit`.
pub(super) fn gunzip_at_most(
    compressed: &[u8],
    limit: usize,
    allowance: &Allowance,
) -> Result<Option<Vec<u8>>, Refusal> {
    let not_gzip = |error| Refusal::Malformed(format!("the body is marked as gzip, and is not: {error}"));
    let mut decoder = MultiGzDecoder::new(compressed);
    let mut step = [0; GUNZIP_STEP_BYTES];
    let mut plain = Vec::new();
    loop {
        match decoder.read(&mut step).map_err(not_gzip)? {
            0 => return Ok(Some(plain)),
            read if plain.len() + read > limit => return Ok(None),
            read => allowance.append(&mut plain, &step[..read], limit)?,
        }
    }
}
