"""The keys that are carried into the new file, by the kind of dictionary that has them.

A key's rule is another kind, or one of the methods that `Copier` lists. An array's rule is its items'.
"""

import re


def _kind(**keys_by_rule: str) -> dict[str, str]:
    return {key: rule for rule, keys in keys_by_rule.items() for key in keys.split()}


_FIELD = _kind(plain="Ff Q MaxLen TI I", name="FT", key="T TU", appearance="DA")

KINDS = {
    "info": _kind(text="Title Subject Keywords", author="Author", date="CreationDate ModDate"),
    "catalog": _kind(
        name="PageLayout PageMode",
        language="Lang",
        outline="Outlines",
        layers="OCProperties",
        preferences="ViewerPreferences MarkInfo Collection",
        labels="PageLabels",
        tags="StructTreeRoot",
    ),
    "preferences": _kind(
        plain="FitWindow CenterWindow DisplayDocTitle Marked", name="Direction PrintScaling Duplex View"
    ),
    "page": _kind(plain="BleedBox TrimBox ArtBox UserUnit StructParents", name="Tabs", group="Group"),
    "labels": _kind(plain="Limits St", name="S", text="P", labels="Kids Nums"),
    "outline": _kind(
        plain="Count C F", text="Title", outline="First Last Next Prev Parent", destination="Dest", action="A"
    ),
    "layers": _kind(layer="OCGs", layer_settings="D"),
    "layer_settings": _kind(name="BaseState ListMode", layer="ON OFF Order Locked RBGroups"),
    "layer": _kind(name="Type P", text="Name", layer="OCGs"),
    "tags": _kind(
        plain="MCID Limits ParentTreeNextKey",
        name="Type",
        tag="S",
        text="Alt",
        language="Lang",
        link="Pg Obj",
        tags="K P ParentTree Kids Nums",
        tag_attributes="A",
    ),
    "tag_attributes": _kind(plain="RowSpan ColSpan BBox", name="O Scope Placement ListNumbering"),
    "field": _FIELD,
    "widget": _FIELD
    | _kind(plain="Rect F Border StructParent", state="AS", border="BS", look="MK", layer="OC"),
    "annotation": _kind(
        plain="Rect F Border C IC CA QuadPoints L Vertices RD CL Q Open Rotate StructParent",
        name="Subtype LE RT IT H Name",
        author="T",
        text="Subj State StateModel",
        date="M CreationDate",
        appearance="DA",
        border="BS BE",
        link="Popup Parent IRT",
        layer="OC",
    ),
    "border": _kind(plain="W D I", name="S"),
    "look": _kind(plain="R BC BG", text="CA"),
    "group": _kind(plain="I K", name="S", colours="CS"),
    "graphics": _kind(plain="LW LC LJ ML D OP op OPM FL SM SA CA ca AIS TK", name="RI BM"),
    "calibration": _kind(plain="WhitePoint BlackPoint Gamma Matrix Range"),
    "function": _kind(
        plain="FunctionType Domain Range Size BitsPerSample Order Encode Decode C0 C1 N Bounds",
        function="Functions",
    ),
    "shading": _kind(
        plain="ShadingType Background BBox AntiAlias Domain Matrix Coords Extend BitsPerCoordinate "
        "BitsPerComponent BitsPerFlag Decode VerticesPerRow",
        colours="ColorSpace",
        function="Function",
    ),
    "pattern": _kind(plain="PatternType PaintType TilingType BBox XStep YStep Matrix", shading="Shading"),
    "font": _kind(
        plain="FirstChar LastChar Widths FontBBox FontMatrix DW W DW2 W2",
        name="Subtype",
        typeface="BaseFont",
        descriptor="FontDescriptor",
    ),
    "descriptor": _kind(
        plain="Flags FontBBox ItalicAngle Ascent Descent Leading CapHeight XHeight StemV StemH AvgWidth "
        "MaxWidth MissingWidth FontWeight",
        name="Type",
        typeface="FontName",
    ),
}
KINDS_WITH_DATA = ("function", "shading")

# Names that the standard defines. Any other is read before it is kept.
STANDARD_NAME = re.compile(
    r"Use[A-Z]\w+|Type[013]C?|TrueType|CIDFontType[02]C?|OpenType|FontDescriptor|Struct(?:Elem|TreeRoot)|MCR|OBJR"
    r"|OC(?:G|MD)|Transparency|Normal|Multiply|None|All|Link|Text|FreeText|Line|Square|Circle|Highlight|Stamp"
    r"|(?:WinAnsi|MacRoman|MacExpert|Standard)Encoding|Identity-[HV]"
    r"|Popup|Layout|Table|List|Block|Row|Column|Tx|Btn|Ch|Sig|On|Off|Yes|No|[A-Za-z]|\d{1,3}"
)
STANDARD_TAG = re.compile(
    r"Document|Part|Art|Sect|Div|BlockQuote|Caption|TOCI?|Index|NonStruct|P|H[1-6]?|LI?|Lbl|LBody|Table|T[RHD]"
    r"|THead|TBody|TFoot|Span|Quote|Note|Reference|BibEntry|Code|Link|Annot|Figure|Formula|Form|Artifact|Tx"
)
# A viewer finds these by name, and `Roman` may be somebody's too.
STANDARD_TYPEFACE = re.compile(
    r"(?:[A-Z]{6}\+)?(?:Times|New|Roman|Arial|Helvetica|Courier|Symbol|ZapfDingbats"
    r"|Bold|Italic|Oblique|PS|MT|[-, ])+"
)
