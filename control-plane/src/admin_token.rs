//! Keeps a working admin token in a file, for commands on the server's own machine.
//!
//! | The file | What a start does |
//! |---|---|
//! | holds a live token | nothing |
//! | holds a token that this database has never seen | registers it: the database is new, or was restored |
//! | is missing or damaged, or its token was revoked | makes a token; earlier ones stay as they are |

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use crate::change::{self, Author};
use crate::current::Current;
use crate::error::Failure;
use crate::private_file;
use crate::refusal::Refusal;
use crate::state::State;
use crate::token::Secret;
use crate::wire::{CreateToken, Role};

const FIRST_NAME: &str = "admin";

pub(crate) async fn keep_in_file(current: &Arc<Current>, path: &Path) -> Result<(), Failure> {
    let file_failure = |source| Failure::TokenFile { path: path.to_owned(), source };
    let served = current.served();
    let saved = read(path).map_err(file_failure)?.map(|secret| secret.hash());
    let known = saved.as_ref().and_then(|hash| served.state.tokens.get(hash));
    let hash = match (saved, known) {
        (_, Some(token)) if !token.is_revoked() && !token.has_expired(jiff::Timestamp::now()) => {
            return Ok(());
        }
        (Some(hash), None) => hash,
        _ => {
            // The file comes first: after a crash here, the next start registers what it finds.
            let secret = Secret::generate().map_err(Refusal::internal)?;
            let hash = secret.hash();
            private_file::replace(path, &format!("{}\n", secret.reveal())).map_err(file_failure)?;
            hash
        }
    };

    let request = CreateToken::new(free_name(&served.state), Role::Admin);
    let author = Author::server("a token for commands on the server's machine");
    let committed =
        current.change(author, |state, now| change::create_token(state, hash.clone(), &request, now)).await?;
    let name = committed.outcome.name;
    tracing::info!(name, file = %path.display(), "saved an admin token");
    if name != FIRST_NAME {
        tracing::warn!(
            "an earlier admin token still works; if it is lost, revoke it with `transom token revoke`"
        );
    }
    Ok(())
}

fn read(path: &Path) -> io::Result<Option<Secret>> {
    match fs::read(path) {
        Ok(bytes) => {
            let secret = Secret::from(String::from_utf8_lossy(&bytes).trim().to_owned());
            Ok(secret.looks_generated().then_some(secret))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn free_name(state: &State) -> String {
    let mut name = FIRST_NAME.to_owned();
    let mut number = 1;
    while state.unrevoked_tokens().any(|token| token.name == name) {
        number += 1;
        name = format!("{FIRST_NAME}-{number}");
    }
    name
}
