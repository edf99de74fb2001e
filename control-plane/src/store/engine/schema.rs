//! Brings a database to this release's schema.

use sqlx::migrate::{MigrateError, MigrationType, Migrator};
use sqlx::{AnyConnection, SqlSafeStr};
use transom_migrations::Migration;

use super::OpenError;

const MIGRATOR_TABLE: &str = "_sqlx_migrations";
/// Enough to know a database of any release by. Other programs use the same migrator.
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
    migrator(migrations).run_direct(None, db, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => OpenError::Newer { database, version },
        MigrateError::VersionMismatch(version) => OpenError::Diverged { database, version },
        MigrateError::Execute(source) | MigrateError::ExecuteMigration(source, _) => {
            OpenError::unusable(&database, source)
        }
        other => OpenError::unusable(&database, other.into()),
    })
}

pub(super) async fn is_newer_than(db: &mut AnyConnection, migrations: &[Migration]) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar("SELECT MAX(version) FROM _sqlx_migrations");
    let stored: Option<i64> = query.fetch_one(db).await?;
    Ok(stored > migrations.last().map(Migration::version))
}

fn is_empty_or_ours(tables: &[String]) -> bool {
    // A first start that was cut short leaves only the migrator's table.
    let is_empty = tables.iter().all(|table| table == MIGRATOR_TABLE);
    is_empty || OUR_TABLES.iter().all(|ours| tables.iter().any(|table| table == ours))
}

fn migrator(migrations: &[Migration]) -> Migrator {
    let steps = migrations.iter().map(|migration| {
        let (name, sql) = (migration.name().into(), migration.sql().into_sql_str());
        sqlx::migrate::Migration::new(migration.version(), name, MigrationType::Simple, sql, false)
    });
    Migrator::with_migrations(steps.collect())
}
