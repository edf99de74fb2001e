//! Real traffic is untidy, and harm hides in it. Each story runs on SQLite and on PostgreSQL.

mod hidden_harm;
mod holds;
mod lasting_watch;
mod outliers;
mod traffic;

/// Makes each of these functions of a new server into two tests.
macro_rules! on_both_databases {
    ($($story:ident),+ $(,)?) => {
        mod on_sqlite {
            $(#[test]
            fn $story() {
                super::$story(crate::support::Server::start());
            })+
        }

        #[cfg(unix)]
        mod on_postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL: .ci/postgres"]
            fn $story() {
                let postgres = crate::support::Postgres::start();
                super::$story(crate::support::Server::on(&postgres.url()));
            })+
        }
    };
}
use on_both_databases;
