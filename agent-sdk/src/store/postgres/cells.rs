//! Values in PostgreSQL's types.
//!
//! Its text cannot hold NUL. So NUL is stored as U+0001 U+0001, and U+0001 as U+0001 U+0002, which keeps the order.

use std::borrow::Cow;

use tokio_postgres::Row;
use tokio_postgres::types::{ToSql, Type};

use crate::store::values::{Cell, Value};

pub(super) type Parameter<'a> = (Box<dyn ToSql + Sync + 'a>, Type);

pub(super) fn parameter(value: Value<'_>) -> Parameter<'_> {
    match value {
        Value::Integer(integer) => (Box::new(integer), Type::INT8),
        Value::Boolean(boolean) => (Box::new(boolean), Type::BOOL),
        Value::Text(text) => (Box::new(text.map(escaped)), Type::TEXT),
        Value::Bytes(bytes) => (Box::new(bytes), Type::BYTEA),
        Value::Integers(list) => (Box::new(list), Type::INT8_ARRAY),
        Value::Texts(list) => {
            (Box::new(Vec::from_iter(list.iter().map(|text| escaped(text)))), Type::TEXT_ARRAY)
        }
    }
}

pub(super) fn cells(row: &Row) -> Result<Vec<Cell>, tokio_postgres::Error> {
    let cell = |index: usize| {
        let cell = match *row.columns()[index].type_() {
            Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map(Cell::Integer),
            Type::BOOL => row.try_get::<_, Option<bool>>(index)?.map(|boolean| Cell::Integer(boolean.into())),
            Type::BYTEA => row.try_get::<_, Option<Vec<u8>>>(index)?.map(Cell::Bytes),
            _ => row.try_get::<_, Option<&str>>(index)?.map(|text| Cell::Text(unescaped(text))),
        };
        Ok(cell.unwrap_or(Cell::Null))
    };
    (0..row.len()).map(cell).collect()
}

fn escaped(text: &str) -> Cow<'_, str> {
    match memchr::memchr2(0, 1, text.as_bytes()) {
        Some(_) => text.replace('\u{1}', "\u{1}\u{2}").replace('\0', "\u{1}\u{1}").into(),
        None => text.into(),
    }
}

fn unescaped(text: &str) -> String {
    match memchr::memchr(1, text.as_bytes()) {
        Some(_) => text.replace("\u{1}\u{1}", "\0").replace("\u{1}\u{2}", "\u{1}"),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_as_it_was_and_keeps_its_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || String::from_iter((0..random.usize(..6)).map(|_| random.char('\0'..='\u{3}')));
        for (first, second) in (0..5_000).map(|_| (text(), text())) {
            assert!(!escaped(&first).contains('\0'));
            assert_eq!(unescaped(&escaped(&first)), first);
            assert_eq!(escaped(&first).cmp(&escaped(&second)), first.cmp(&second));
        }
    }
}
