"""Frames to and from Arrow's C interface. A library is imported only once it is needed."""

from typing import Any, Literal

Library = Literal["pandas", "polars", "pyarrow"]


def library_of(value: object) -> Library | None:
    """The library to answer a frame in, or None for what is no frame."""
    for kind in type(value).__mro__:
        match kind.__module__.partition(".")[0], kind.__name__:
            case "pandas", "DataFrame":
                return "pandas"
            case "polars", "DataFrame" | "LazyFrame":
                return "polars"
    return "pyarrow" if hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns") else None


def to_arrow(frame: Any) -> object:
    """Something with `__arrow_c_stream__`, whose columns are those that the frame would be saved with."""
    match library_of(frame):
        case "pandas":
            return _from_pandas(frame)
        case "polars":
            return _from_polars(frame)
    return frame


def _from_polars(frame: Any) -> object:
    import polars

    # polars hands these over in forms of its own, which Arrow's readers refuse.
    own = {"Null": polars.String, "Int128": polars.String, "UInt128": polars.String, "List(Null)": polars.List(str)}
    frame = frame.collect() if isinstance(frame, polars.LazyFrame) else frame
    casts = {name: own[str(kind)] for name, kind in frame.schema.items() if str(kind) in own}
    return frame.cast(casts) if casts else frame


def _from_pandas(frame: Any) -> object:
    import pyarrow

    def array(values: Any) -> object:
        try:
            return pyarrow.array(values, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError, TypeError):
            # A column of mixed types, as `read_csv` makes of a long file, is the text that it was read from.
            return pyarrow.array(values.astype("string"), from_pandas=True)

    # An index that only counts the rows is no column.
    index = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    index = [one for one in index if one.name not in frame.columns and (one.name or one.dtype.kind not in "iu")]
    columns = [(one.name or "", one) for one in index] + list(frame.items())
    return pyarrow.table([array(values) for _, values in columns], names=[str(name) for name, _ in columns])


def from_arrow(stream: Any, library: Library, log: Any) -> Any:
    """With a pandas `log`, each row takes the index of its `row` there."""
    if library == "polars":
        import polars

        return polars.DataFrame(stream)

    import pyarrow

    table = pyarrow.table(stream)
    if library == "pyarrow":
        return table

    import pandas

    frame = table.to_pandas()
    # With gaps, numpy would make floats of counts and objects of flags.
    nullable = {pyarrow.bool_(): pandas.BooleanDtype(), pyarrow.int64(): pandas.Int64Dtype()}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count and column.type in nullable:
            frame[name] = column.to_pandas(types_mapper=nullable.get)
    if library_of(log) == "pandas":
        rows = frame["row"].to_numpy()
        is_row_for_row = len(rows) == len(log) and (rows[1:] > rows[:-1]).all()
        index = log.index if is_row_for_row else log.index.take(rows)
        frame.index = index.set_names([None if name in frame.columns else name for name in index.names])
    return frame
