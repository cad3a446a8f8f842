//! Results as named, typed columns. Each table is described once, whether it becomes CSV, JSON or a frame.

use std::borrow::Cow;

use super::{error::Result, time::Time};

/// Joins several nodes in one cell.
pub(crate) const NODE_SEPARATOR: &str = "~~";

/// A column's type, which it has even with no rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Flag,
    Count,
    Number,
    Time,
    Text,
}

/// A value, with how it is printed.
#[derive(Clone, Debug)]
pub(crate) enum Cell<'a> {
    Empty,
    Flag(bool),
    Count(u64),
    Chance(f32),
    Rounded(f64),
    /// These two are printed with as many digits as it takes to read them back.
    Single(f32),
    Double(f64),
    Time(Time),
    Day(Time),
    Text(Cow<'a, str>),
}

impl Cell<'_> {
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Empty => None,
            Self::Flag(_) => Some(Kind::Flag),
            Self::Count(_) => Some(Kind::Count),
            Self::Chance(_) | Self::Rounded(_) | Self::Single(_) | Self::Double(_) => Some(Kind::Number),
            Self::Time(_) | Self::Day(_) => Some(Kind::Time),
            Self::Text(_) => Some(Kind::Text),
        }
    }
}

/// What a column can be made of.
pub(crate) trait Value<'a> {
    const KIND: Kind;

    fn cell(self) -> Cell<'a>;
}

/// A probability, printed to six decimals.
pub(crate) struct Chance(pub f32);
/// Any other number that is printed so.
pub(crate) struct Rounded<T>(pub T);

macro_rules! values {
    ($($type:ty: $kind:ident = |$value:pat_param| $cell:expr;)*) => {$(
        impl<'a> Value<'a> for $type {
            const KIND: Kind = Kind::$kind;

            #[inline(always)]
            fn cell(self) -> Cell<'a> {
                let $value = self;
                $cell
            }
        }
    )*};
}

values! {
    bool: Flag = |flag| Cell::Flag(flag);
    u32: Count = |count| Cell::Count(count.into());
    u64: Count = |count| Cell::Count(count);
    usize: Count = |count| Cell::Count(count as u64);
    Chance: Number = |Chance(p)| Cell::Chance(p);
    Rounded<f32>: Number = |Rounded(number)| Cell::Rounded(number.into());
    Rounded<f64>: Number = |Rounded(number)| Cell::Rounded(number);
    f32: Number = |number| Cell::Single(number);
    f64: Number = |number| Cell::Double(number);
    Time: Time = |time| Cell::Time(time);
    &'a str: Text = |text| if text.is_empty() { Cell::Empty } else { Cell::Text(text.into()) };
    &'a String: Text = |text| text.as_str().cell();
    String: Text = |text| if text.is_empty() { Cell::Empty } else { Cell::Text(text.into()) };
    Vec<String>: Text = |nodes| nodes.join(NODE_SEPARATOR).cell();
}

impl<'a, T: Value<'a>> Value<'a> for Option<T> {
    const KIND: Kind = T::KIND;

    #[inline(always)]
    fn cell(self) -> Cell<'a> {
        self.map_or(Cell::Empty, T::cell)
    }
}

pub(crate) struct Column<'a> {
    pub name: String,
    pub kind: Kind,
    /// By the row's index.
    pub cell: Box<dyn Fn(usize) -> Cell<'a> + Sync + 'a>,
}

/// Some rows of a table, or all.
pub(crate) struct Table<'a> {
    pub length: usize,
    pub columns: Vec<Column<'a>>,
}

impl<'a> Table<'a> {
    /// So many rows are written at once.
    pub const PART: usize = 4096;

    pub fn of<R>(rows: &'a [R]) -> TableBuilder<'a, R> {
        TableBuilder { rows, columns: Vec::new() }
    }

    /// As the whole of a table.
    pub fn write_to(&self, out: &mut dyn TableWriter) -> Result<()> {
        out.write(self).and_then(|()| out.finish())
    }
}

pub(crate) struct TableBuilder<'a, R> {
    rows: &'a [R],
    columns: Vec<Column<'a>>,
}

impl<'a, R: Sync> TableBuilder<'a, R> {
    pub fn with<V: Value<'a>>(self, name: impl Into<String>, value: impl Fn(&'a R) -> V + Sync + 'a) -> Self {
        self.with_cells(name, V::KIND, move |row| value(row).cell())
    }

    pub fn with_cells(
        mut self,
        name: impl Into<String>,
        kind: Kind,
        cell: impl Fn(&'a R) -> Cell<'a> + Sync + 'a,
    ) -> Self {
        let rows = self.rows;
        self.columns.push(Column { name: name.into(), kind, cell: Box::new(move |index| cell(&rows[index])) });
        self
    }

    /// A column for each of `names`, whose value is given the place of its name.
    pub fn with_each<V: Value<'a>>(
        self,
        names: impl IntoIterator<Item = impl Into<String>>,
        value: impl Fn(&'a R, usize) -> V + Copy + Sync + 'a,
    ) -> Self {
        names.into_iter().enumerate().fold(self, |table, (place, name)| table.with(name, move |row| value(row, place)))
    }

    pub fn build(self) -> Table<'a> {
        Table { length: self.rows.len(), columns: self.columns }
    }
}

/// Takes one table, in parts that all have the same columns. There is at least one part.
pub(crate) trait TableWriter {
    fn write(&mut self, part: &Table) -> Result<()>;

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
