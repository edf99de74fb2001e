//! The `tokens` table.

use std::collections::BTreeMap;

use sqlx::Row;

use super::columns::{optional_time, time, variant};
use super::engine::sql::{self, Connection};
use crate::token::{Token, TokenHash};

pub(super) async fn load(db: &mut Connection) -> sqlx::Result<BTreeMap<TokenHash, Token>> {
    let query = sql::query("SELECT hash, name, role, created_at, expires_at, revoked_at FROM tokens");
    let mut tokens = BTreeMap::new();
    for row in &query.fetch_all(db).await? {
        let token = Token {
            name: row.try_get("name")?,
            role: variant(row, "role")?,
            created_at: time(row, "created_at")?,
            expires_at: optional_time(row, "expires_at")?,
            revoked_at: optional_time(row, "revoked_at")?,
        };
        tokens.insert(TokenHash(row.try_get("hash")?), token);
    }
    Ok(tokens)
}

pub(super) async fn save(db: &mut Connection, hash: &TokenHash, token: &Token) -> sqlx::Result<()> {
    sql::query(
        "INSERT INTO tokens (hash, name, role, created_at, expires_at, revoked_at)
         VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (hash) DO UPDATE SET revoked_at = excluded.revoked_at",
    )
    .bind(&hash.0)
    .bind(&token.name)
    .bind(token.role.to_string())
    .bind(token.created_at.as_millisecond())
    .bind(token.expires_at.map(|at| at.as_millisecond()))
    .bind(token.revoked_at.map(|at| at.as_millisecond()))
    .execute(db)
    .await?;
    Ok(())
}
