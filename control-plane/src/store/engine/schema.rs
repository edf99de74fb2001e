//! Brings a database to this release's schema.

use sqlx::migrate::{MigrateError, MigrationType, Migrator};
use sqlx::{AnyConnection, Connection, SqlSafeStr};
use transom_migrations::Migration;

use super::OpenError;
use crate::store::upgrade;

const MIGRATOR_TABLE: &str = "_sqlx_migrations";
/// The tables that identify a Transom database of any release. The migrator's alone would not: other programs
/// use it too.
const OUR_TABLES: [&str; 3] = [MIGRATOR_TABLE, "deployment", "revisions"];

/// Migrates a database that is empty or ours, and writes nothing to any other. On PostgreSQL the
/// migrator takes a lock, so replicas can start together.
pub(super) async fn adopt(
    db: &mut AnyConnection,
    list_tables: &'static str,
    migrations: &[Migration],
    database: String,
) -> Result<(), OpenError> {
    match sqlx::query_scalar(list_tables).fetch_all(&mut *db).await {
        Ok(tables) if is_empty_or_ours(&tables) => {}
        Ok(_) => return Err(OpenError::Foreign { database }),
        Err(source) => return Err(OpenError::unusable(&database, source)),
    }
    match migrator(migrations).run_direct(None, db, false).await {
        Ok(()) => finish(db, list_tables).await.map_err(|source| OpenError::unusable(&database, source)),
        Err(MigrateError::VersionMissing(version)) => Err(OpenError::Newer { database, version }),
        Err(MigrateError::VersionMismatch(version)) => Err(OpenError::Diverged { database, version }),
        Err(MigrateError::Execute(source) | MigrateError::ExecuteMigration(source, _)) => {
            Err(OpenError::unusable(&database, source))
        }
        Err(other) => Err(OpenError::unusable(&database, other.into())),
    }
}

/// Does what the migrations' SQL cannot, unless that has been done.
async fn finish(db: &mut AnyConnection, list_tables: &'static str) -> sqlx::Result<()> {
    if !has_released_units(db, list_tables).await? {
        return Ok(());
    }
    let mut transaction = db.begin().await?;
    // Replicas that start together wait here for the first, and then find nothing left to do.
    sqlx::query("UPDATE schedule SET id = id").execute(&mut *transaction).await?;
    if has_released_units(&mut transaction, list_tables).await? {
        upgrade::move_released_units(&mut transaction).await?;
    }
    transaction.commit().await
}

async fn has_released_units(db: &mut AnyConnection, list_tables: &'static str) -> sqlx::Result<bool> {
    let tables: Vec<String> = sqlx::query_scalar(list_tables).fetch_all(db).await?;
    Ok(tables.iter().any(|table| table == upgrade::RELEASED_UNITS))
}

pub(super) async fn is_newer_than(db: &mut AnyConnection, migrations: &[Migration]) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar("SELECT MAX(version) FROM _sqlx_migrations");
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
    Migrator::with_migrations(steps.collect())
}
