//! Creates the store's schema or brings it up to date, which replicas may try at once.

use super::Postgres;
use crate::error::{Error, ErrorKind};
use crate::store::database::{Database, Outcome};
use crate::store::failure::Failure;
use crate::store::values::values;

/// `session_migrations` has a row for each of these that has run. A released one is never edited.
const MIGRATIONS: [&str; 1] = [include_str!("0001_sessions.sql")];

/// A store that is up to date is only read, so its user needs no right to create anything.
pub(super) fn migrate(database: &mut Postgres) -> Outcome<()> {
    database.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED", &database.named_lock("migration"))?;
    let migrated = run_pending(database).and_then(|()| database.commit());
    migrated.inspect_err(|_| database.roll_back())
}

fn run_pending(database: &mut Postgres) -> Outcome<()> {
    check_encoding(database)?;
    let schema = database.connection.address.schema.clone();
    let exists = "SELECT count(*) FROM pg_namespace WHERE nspname = ?1";
    if <dyn Database>::number(database, exists, &values![schema])? == 0 {
        database.connection.run_script(&format!("CREATE SCHEMA \"{schema}\""))?;
    }
    let select = "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = ?1";
    let tables: Vec<String> = <dyn Database>::rows(database, select, &values![schema])?;
    if tables.is_empty() {
        database.connection.run_script("CREATE TABLE session_migrations (version BIGINT PRIMARY KEY)")?;
    } else if !tables.iter().any(|table| table == "session_migrations") {
        let message =
            format!("the schema `{schema}` holds other tables; name an empty one with `?schema=` in `store`");
        return Err(Error::new(ErrorKind::Config, message).into());
    }

    let done = <dyn Database>::number(database, "SELECT count(*) FROM session_migrations", &[])?;
    let pending = MIGRATIONS.get(done.unsigned_abs() as usize..).ok_or(Failure::TooNew)?;
    for (migration, version) in pending.iter().zip(done + 1..) {
        database.connection.run_script(migration)?;
        database.execute("INSERT INTO session_migrations VALUES (?1)", &values![version])?;
    }
    Ok(())
}

fn check_encoding(database: &mut dyn Database) -> Outcome<()> {
    let encoding: String =
        database.row("SELECT current_setting('server_encoding')", &[])?.unwrap_or_default();
    if matches!(encoding.as_str(), "UTF8" | "SQL_ASCII") {
        return Ok(());
    }
    let message =
        format!("the store's database is in {encoding}, which cannot hold all text; create it in UTF8");
    Err(Error::new(ErrorKind::Config, message).into())
}
