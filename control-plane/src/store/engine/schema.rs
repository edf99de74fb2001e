//! Brings a database to this release's schema.

use sqlx::SqlSafeStr;
use sqlx::migrate::{Migrate, MigrateError, MigrationType, Migrator};
use sqlx_core::any::AnyConnectionBackend;
use transom_migrations::Migration;

use super::OpenError;
use super::sql::{self, Connection};
use crate::store::upgrade;

const MIGRATOR_TABLE: &str = "_sqlx_migrations";
/// The tables that identify a Transom database of any release. The migrator's alone would not: other programs
/// use it too.
const OUR_TABLES: [&str; 3] = [MIGRATOR_TABLE, "deployment", "revisions"];

/// Migrates a database that is empty or ours, and writes nothing to any other. It takes no lock of its own.
pub(super) async fn migrate(
    db: &mut (impl Migrate + AnyConnectionBackend),
    list_tables: &'static str,
    migrations: &[Migration],
    name: &str,
) -> Result<(), OpenError> {
    let database = name.to_owned();
    match sql::query_scalar(list_tables).fetch_all(db).await {
        Ok(tables) if is_empty_or_ours(&tables) => {}
        Ok(_) => return Err(OpenError::Foreign { database }),
        Err(source) => return Err(OpenError::unusable(name, source)),
    }
    match migrator(migrations).run_direct(None, db, false).await {
        Ok(()) => Ok(()),
        Err(MigrateError::VersionMissing(version)) => Err(OpenError::Newer { database, version }),
        Err(MigrateError::VersionMismatch(version)) => Err(OpenError::Diverged { database, version }),
        Err(MigrateError::Execute(source) | MigrateError::ExecuteMigration(source, _)) => {
            Err(OpenError::unusable(name, source))
        }
        Err(other) => Err(OpenError::unusable(name, other.into())),
    }
}

/// Does what the migrations' SQL cannot, unless that has been done. The caller's transaction must keep other
/// servers from doing so at the same time.
pub(super) async fn finish(db: &mut Connection, list_tables: &'static str) -> sqlx::Result<()> {
    if is_unfinished(db, list_tables).await? {
        upgrade::move_released_units(db).await?;
    }
    Ok(())
}

pub(super) async fn is_unfinished(db: &mut Connection, list_tables: &'static str) -> sqlx::Result<bool> {
    let tables: Vec<String> = sql::query_scalar(list_tables).fetch_all(db).await?;
    Ok(tables.iter().any(|table| table == upgrade::RELEASED_UNITS))
}

pub(super) async fn is_newer_than(db: &mut Connection, migrations: &[Migration]) -> sqlx::Result<bool> {
    let query = sql::query_scalar("SELECT MAX(version) FROM _sqlx_migrations");
    let stored: Option<i64> = query.fetch_one(db).await?;
    Ok(stored > migrations.last().map(|newest| newest.version))
}

fn is_empty_or_ours(tables: &[String]) -> bool {
    // A first start that was cut short leaves only the migrator's table.
    let is_empty = tables.iter().all(|table| table == MIGRATOR_TABLE);
    is_empty || OUR_TABLES.iter().all(|ours| tables.iter().any(|table| table == ours))
}

fn migrator(migrations: &[Migration]) -> Migrator {
    let steps = migrations.iter().map(|migration| {
        let (name, sql) = (migration.name.into(), migration.sql.into_sql_str());
        sqlx::migrate::Migration::new(migration.version, name, MigrationType::Simple, sql, false)
    });
    let mut migrator = Migrator::with_migrations(steps.collect());
    // Its lock belongs to a session, which a pooler may hand to another client.
    migrator.set_locking(false);
    migrator
}
