"""The walk over a workbook: first its names, then every cell, then all that refers to either."""

import re
from collections import defaultdict
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from lxml import etree

from scrubgate.parser.formats.office.charts import Cells, clean_chart
from scrubgate.parser.formats.office.elements import Element, named, remove, serialised, split_name, value_of
from scrubgate.parser.formats.office.package import Handler, Part, walk_package
from scrubgate.parser.formats.office.shared_parts import SHARED_HANDLERS
from scrubgate.parser.formats.office.workbook import notes, outline, pivots, shapes, sheets
from scrubgate.parser.formats.office.workbook.cell_pictures import CellPictures
from scrubgate.parser.formats.office.workbook.cells import Book, Cut, Pivot, SheetCells
from scrubgate.parser.formats.office.workbook.criteria import Criteria
from scrubgate.parser.formats.office.workbook.formulas import Formulas
from scrubgate.parser.formats.office.workbook.names import NamedTable, Names
from scrubgate.parser.formats.office.workbook.places import Marks
from scrubgate.parser.formats.office.workbook.results import Results
from scrubgate.parser.formats.office.workbook.rows import RowReader, sheet_stream
from scrubgate.parser.formats.office.workbook.strings import CleanStrings, shared_strings
from scrubgate.parser.formats.office.workbook.trees import is_on, remove_counted
from scrubgate.parser.formats.office.workbook.values import Values, unescaped
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.v1.parser_pb2 import CONCEALED_HIDDEN_SHEET
from scrubgate.wire import CHUNK_BYTES, FileFailure

_SHEET_DATA = re.compile(rb"<(?:[\w.-]+:)?sheetData\b[^>]*/>")


def walk_workbook(source: Source, visitor: Visitor) -> Iterator[bytes]:
    with SpooledTemporaryFile(16 * CHUNK_BYTES) as spool:
        handlers = dict(SHARED_HANDLERS)
        handlers["officeDocument"] = lambda part: _Workbook(part, spool, handlers).cleaned()
        try:
            yield from walk_package(source, visitor, "xl", handlers)
        except (ValueError, IndexError, OverflowError, etree.XMLSyntaxError):
            raise FileFailure(FAILURE_MALFORMED) from None


class _Sheet(NamedTuple):
    cells: SheetCells
    frame: Element


class _Workbook:
    def __init__(self, part: Part, spool: IO[bytes], handlers: dict[str, Handler]) -> None:
        self._part = part
        self._root = part.xml()
        self._namespace = split_name(str(self._root.tag))[0]
        self._all_handlers = handlers
        handlers.update(self._handlers())
        self._pictures = CellPictures(part)
        from_1904 = is_on(self._root.find("{*}workbookPr"), "date1904")
        values = Values(part.visitor, from_1904=from_1904)
        self._names = Names(part.visitor)
        self._strings = CleanStrings()
        strings = self._strings if part.related("sharedStrings") else None
        self._book = Book(part.visitor, self._names, values, strings, Marks(), Cut(Marks(), set()), spool)
        has_macros = any(each.kind == "vbaProject" for each in part.relationships.values())
        self._formulas = Formulas(self._names, values, self._book.changed, has_macros=has_macros)
        self._results = Results(self._book, self._formulas)
        self._sheets: dict[Part, _Sheet] = {}
        self._sheet_of_table: dict[Part, SheetCells] = {}
        self._fields_in_use: defaultdict[Part, set[int]] = defaultdict(set)
        self._lost_shapes: set[str] = set()
        self._keeps_pivots = True

    def _handlers(self) -> dict[str, Handler]:
        return {
            **dict.fromkeys(("worksheet", "chartsheet"), self._sheet),
            **dict.fromkeys(("chart", "chartEx"), self._chart),
            **dict.fromkeys(("slicer", "slicerCache"), lambda part: pivots.clean_slicer(part, self._book)),
            "sharedStrings": self._shared_strings,
            "sheetMetadata": lambda _: self._pictures.metadata(self._namespace),
            "styles": lambda part: outline.clean_styles(part, self._names),
            "table": self._table,
            "pivotTable": lambda part: pivots.clean_pivot_table(part, self._book),
            "pivotCacheDefinition": lambda part: pivots.clean_cache(
                part, self._book, self._fields_in_use[part]
            ),
            "comments": notes.clean_notes,
            "threadedComment": notes.clean_threads,
            "person": notes.clean_people,
            "drawing": lambda part: shapes.clean_drawing(
                part, self._names, self._formulas, self._lost_shapes, keeps_slicers=self._keeps_pivots
            ),
            "vmlDrawing": lambda part: shapes.clean_legacy_drawing(part, self._formulas, self._lost_shapes),
            "ctrlProp": lambda part: shapes.clean_control(part, self._formulas),
        }

    def cleaned(self) -> list[bytes]:
        part, root = self._part, self._root
        listed = self._listed_sheets()
        for defined in named(root, "definedName"):
            self._names.range(unescaped(defined.get("name", "")))
        outline.sever_names(root, self._names, self._formulas)
        if self._pictures.loses_values or any(
            each.kind == "powerPivotData" for each in part.relationships.values()
        ):
            part.visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)  # Linked data types, or a data model.
        lost_caches = self._drop_lost_pivots(listed)
        reader = self._row_reader()
        for sheet, name in listed.items():
            self._read_sheet(sheet, name, reader, lost_caches)
        self._all_handlers.update(self._pictures.handlers())
        outline.clean_outline(part, root, self._book, self._formulas)
        return part.finished(root)

    def _listed_sheets(self) -> dict[Part, str]:
        listed, identifiers = {}, set()
        for entry in named(self._root, "sheet"):
            name, sheet = unescaped(entry.get("name", "")), self._part.target(value_of(entry, "id"))
            if sheet is None or sheet.kind not in ("worksheet", "chartsheet") or sheet in listed:
                self._names.lost_sheets.add(name.lower())
                continue
            listed[sheet] = name
            identifiers.add(value_of(entry, "id"))
            self._names.sheet(name)
            if entry.get("state", "visible") != "visible":
                self._part.visitor.concealed(CONCEALED_HIDDEN_SHEET)
        if not listed:
            raise FileFailure(FAILURE_MALFORMED)
        for identifier, each in list(self._part.relationships.items()):
            if each.kind in ("worksheet", "chartsheet", "dialogsheet") and identifier not in identifiers:
                del self._part.relationships[identifier]
                self._part.visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
        outline.prune(self._root, identifiers)
        return listed

    def _drop_lost_pivots(self, listed: dict[Part, str]) -> set[Part]:
        """A pivot table over outside data is left as the cells that it showed."""
        caches = self._part.related("pivotCacheDefinition")
        lost = {cache for cache in caches if not pivots.can_refresh(cache.xml(), self._names.lost_sheets)}
        if lost:
            self._keeps_pivots = False
            self._formulas.lost_functions.add("GETPIVOTDATA")
        for owner in (self._part, *listed) if lost else ():
            for identifier, each in list(owner.relationships.items()):
                is_sheetless = each.kind == "pivotTable" and owner is self._part
                if each.kind in ("slicer", "slicerCache") or is_sheetless or owner.target(identifier) in lost:
                    del owner.relationships[identifier]
        return lost

    def _row_reader(self) -> RowReader:
        typeface = self._part.package.sweeper.word
        shared = self._part.related("sharedStrings")
        strings = shared_strings(shared[0].chunks(), typeface) if shared else []
        styles = self._part.related("styles")
        formats = outline.formats_by_style(styles[0].xml()) if styles else {}
        return RowReader(self._book.values, strings, formats, typeface, self._pictures.attribute)

    def _read_sheet(self, part: Part, name: str, reader: RowReader, lost_caches: set[Part]) -> None:
        tables = {}
        for each in part.related("table"):
            root = each.xml()
            table = tables[each] = sheets.table_of(root)
            title = unescaped(root.get("displayName") or root.get("name", ""))
            self._names.range(title)
            columns = dict(zip(map(str.lower, table.columns), table.area.columns, strict=False))
            self._names.tables[title.lower()] = NamedTable(name.lower(), table.area, columns)
        stream = sheet_stream(part.chunks())
        shown = self._pivots_on(part, lost_caches)
        cells = SheetCells(self._book, name, reader.rows(stream), list(tables.values()), shown)
        self._sheets[part] = _Sheet(cells, stream.rest())
        self._sheet_of_table.update(dict.fromkeys(tables, cells))

    def _pivots_on(self, sheet: Part, lost_caches: set[Part]) -> list[Pivot]:
        found = []
        for identifier in list(sheet.relationships):
            if (table := sheet.target(identifier)) and table.kind == "pivotTable":
                root, caches = table.xml(), table.related("pivotCacheDefinition")
                is_kept = caches and caches[0] not in lost_caches
                found.append(pivots.pivot_of(root, caches[0].xml() if is_kept else None))
                if is_kept:
                    self._fields_in_use[caches[0]] |= pivots.fields_in_use(root)
                else:
                    del sheet.relationships[identifier]
        return found

    def _sheet(self, part: Part) -> Iterator[bytes]:
        if part not in self._sheets:
            raise FileFailure(FAILURE_MALFORMED)
        cells, frame = self._sheets[part]
        self._lost_shapes |= sheets.remove_active_controls(part, frame)
        sheets.clean_frame(part, frame, self._book, self._formulas, cells.key)
        before, *after = _SHEET_DATA.split(self._with_criteria(part, frame, cells, []), maxsplit=1)
        yield before
        if after:
            yield (
                f'<sheetData xmlns="{split_name(str(frame.tag))[0]}">'.encode()
                if frame.prefix
                else b"<sheetData>"
            )
            yield from self._results.sheet_data(cells)
            yield b"</sheetData>" + after[0]

    def _table(self, part: Part) -> list[bytes]:
        if part not in self._sheet_of_table:
            raise FileFailure(FAILURE_MALFORMED)
        root, cells = part.xml(), self._sheet_of_table[part]
        broken = sheets.clean_table(part, root, self._book, self._formulas, cells.key)
        return [self._with_criteria(part, root, cells, broken)]

    def _with_criteria(self, part: Part, root: Element, cells: SheetCells, broken: list[Element]) -> bytes:
        criteria = Criteria(self._book, self._formulas, cells, part)
        criteria.clean(root)
        part.sweep(root)
        remove(*broken, *criteria.spoiled_filters)
        for validation in criteria.spoiled_validations:
            remove_counted(validation)
        return serialised(root)

    def _shared_strings(self, _: Part) -> Iterator[bytes]:
        for sheet in self._sheets:
            sheet.write()
        return self._strings.chunks(self._namespace)

    def _chart(self, part: Part) -> list[bytes]:
        book = self._book
        dated = {sheet.cells.key: sheet.cells.date_columns for sheet in self._sheets.values()}
        cells = Cells(
            book.names,
            book.values,
            self._formulas,
            book.changed,
            self._results.left_out,
            self._keeps_pivots,
            dated,
        )
        return clean_chart(part, cells)
