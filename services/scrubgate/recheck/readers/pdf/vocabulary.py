"""Names that the standard defines. They say nothing, even in a job where a company is called `Unicode`."""

import re

_NAMES = """
    Root Info Size Type Subtype Length Length1 Length2 Length3 Filter DecodeParms Predictor Colors Columns
    Rows Pages Kids Count Parent MediaBox CropBox BleedBox TrimBox ArtBox Rotate UserUnit Resources Contents
    Annots Title Subject Keywords Author CreationDate ModDate PageLayout PageMode Lang Outlines First Last
    Next Prev Dest Names EmbeddedFiles Params Desc Collection View PageLabels Nums Limits ViewerPreferences
    MarkInfo Marked FitWindow CenterWindow DisplayDocTitle Direction PrintScaling Duplex OpenAction GoTo
    Named URI XYZ Fit SinglePage OneColumn UseNone UseOutlines UseThumbs UseAttachments FullScreen
    OCProperties OCGs BaseState ListMode Order Locked RBGroups Properties Name StructTreeRoot StructParent
    StructParents ParentTree ParentTreeNextKey MCID Obj Alt Tabs RowSpan ColSpan Scope Placement
    ListNumbering Document Part Sect Div Span Figure Table Link Layout List Block Row Column AcroForm Fields
    NeedAppearances Opt MaxLen Rect Border QuadPoints Vertices Open Subj State StateModel Popup XObject BBox
    Matrix Group Transparency ExtGState SMask Alpha Luminosity Normal Multiply Darken None Width Height
    BitsPerComponent ImageMask ColorSpace DeviceGray DeviceRGB DeviceCMYK CalGray CalRGB Lab Indexed
    Separation DeviceN WhitePoint BlackPoint Gamma Range Domain Encode Decode Bounds Function Functions
    FunctionType BitsPerSample Shading ShadingType Background AntiAlias Coords Extend BitsPerCoordinate
    BitsPerFlag VerticesPerRow Pattern PatternType PaintType TilingType XStep YStep Font BaseFont FirstChar
    LastChar Widths Encoding BaseEncoding Differences ToUnicode CharProcs FontMatrix WinAnsiEncoding
    MacRomanEncoding StandardEncoding Identity Identity-H Identity-V CMapName WMode Custom DescendantFonts
    CIDSystemInfo Registry Ordering Supplement CIDToGIDMap FontDescriptor FontName FontBBox FontFile
    FontFile2 FontFile3 FontWeight Flags ItalicAngle Ascent Descent Leading CapHeight XHeight StemV StemH
    AvgWidth MaxWidth MissingWidth
"""
_STANDARD = frozenset(_NAMES.split())
# `Roman` may be somebody's name too.
_TYPEFACE = re.compile(
    r"([A-Z]{6}\+)?(Times|New|Roman|Arial|Courier|Helvetica|Symbol|Bold|Italic|Oblique|PS|MT|[-, ])+"
)
_TOO_SHORT = re.compile(r"[A-Za-z]{1,2}|R\d{1,4}")  # Keys such as `CA`, and the names of resources.


def is_syntax(name: str) -> bool:
    return name in _STANDARD or bool(_TYPEFACE.fullmatch(name) or _TOO_SHORT.fullmatch(name))
