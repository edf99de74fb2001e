//! What goes into a statement, and what comes out of one.

use super::SessionKey;

/// A null has a type too, since PostgreSQL asks for one.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value<'a> {
    Integer(Option<i64>),
    Boolean(bool),
    Text(Option<&'a str>),
    Bytes(&'a [u8]),
    Integers(&'a [i64]),
    Texts(&'a [String]),
}

/// A boolean is an integer here.
#[derive(Debug)]
pub(super) enum Cell {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

/// An array of [`Value`]s.
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$(crate::store::values::ToValue::to_value(&$value)),*] };
}
pub(super) use values;

impl Value<'_> {
    pub(super) fn is_list(&self) -> bool {
        matches!(self, Self::Integers(_) | Self::Texts(_))
    }
}

impl Cell {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Null | Self::Integer(_) => 0,
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
        }
    }
}

pub(super) trait ToValue {
    fn to_value(&self) -> Value<'_>;
}

macro_rules! to_value {
    ($($type:ty: |$it:ident| $value:expr;)*) => {
        $(impl ToValue for $type {
            fn to_value(&self) -> Value<'_> {
                let $it = self;
                $value
            }
        })*
    };
}

to_value! {
    bool: |it| Value::Boolean(*it);
    i64: |it| Value::Integer(Some(*it));
    u32: |it| Value::Integer(Some(i64::from(*it)));
    u64: |it| Value::Integer(Some(signed(*it)));
    usize: |it| Value::Integer(Some(signed(*it as u64)));
    SessionKey: |it| Value::Integer(Some(it.0));
    Option<i64>: |it| Value::Integer(*it);
    Option<u32>: |it| Value::Integer(it.map(i64::from));
    str: |it| Value::Text(Some(it));
    String: |it| Value::Text(Some(it));
    Option<String>: |it| Value::Text(it.as_deref());
    Vec<u8>: |it| Value::Bytes(it);
    Vec<i64>: |it| Value::Integers(it);
    Vec<String>: |it| Value::Texts(it);
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value<'_> {
        T::to_value(self)
    }
}

/// Both databases have only signed integers.
pub(super) fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

/// `None` for a cell of another type, here and in [`FromRow`].
pub(super) trait FromCell: Sized {
    fn from_cell(cell: Cell) -> Option<Self>;
}

macro_rules! from_cell {
    ($($type:ty: $variant:ident($it:ident) => $value:expr;)*) => {
        $(impl FromCell for $type {
            fn from_cell(cell: Cell) -> Option<Self> {
                if let Cell::$variant($it) = cell { $value } else { None }
            }
        })*
    };
}

from_cell! {
    bool: Integer(it) => Some(it != 0);
    i64: Integer(it) => Some(it);
    u32: Integer(it) => it.try_into().ok();
    u64: Integer(it) => it.try_into().ok();
    usize: Integer(it) => it.try_into().ok();
    SessionKey: Integer(it) => Some(SessionKey(it));
    String: Text(it) => Some(it);
    Vec<u8>: Bytes(it) => Some(it);
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        if matches!(cell, Cell::Null) { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}

/// A tuple with a field for each column, or the only column's own type.
pub(super) trait FromRow: Sized {
    fn from_row(row: Vec<Cell>) -> Option<Self>;
}

impl<T: FromCell> FromRow for T {
    fn from_row(row: Vec<Cell>) -> Option<Self> {
        T::from_cell(row.into_iter().next()?)
    }
}

macro_rules! from_row {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: FromCell, $($rest: FromCell),+> FromRow for ($first, $($rest),+) {
            fn from_row(row: Vec<Cell>) -> Option<Self> {
                let mut cells = row.into_iter();
                Some(($first::from_cell(cells.next()?)?, $($rest::from_cell(cells.next()?)?),+))
            }
        }
        from_row!($($rest)+);
    };
}

from_row!(A B C D E F G H I);
