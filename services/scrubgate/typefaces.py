"""Typefaces that come with Office and share a word with people's or companies' names."""

import re

STANDARD_TYPEFACE = re.compile(
    r"(?:Times(?: New)? Roman|Georgia|Lucida|Franklin Gothic|Gill Sans|Bookman|Century|Garamond|Baskerville"
    r"|Bodoni|Bradley Hand|Rockwell|Palatino|Perpetua|Harrington|Berlin Sans|Bell MT|Cooper Black"
    r"|Arial|Courier|Candara|Cambria|Calibri"
    r"|Microsoft (?:Sans Serif|YaHei|JhengHei|Himalaya|Uighur|Yi Baiti|Tai Le|New Tai Lue)|David|Miriam|Rod"
    r"|Latha|Vijaya|Gautami|Kartika|Vrinda|Shruti|Mangal|Raavi|Tunga|Kalinga|Nyala|Euphemia|Cordia|Angsana"
    r"|Estrangelo Edessa|Plantagenet Cherokee|Nirmala|Ebrima|Sylfaen|Constantia|Corbel)"
    r"(?: (?:New|Sans|Console|Unicode|Grande|Book|Old Style|Gothic|Schoolbook|Linotype|Math|MT|MS|UI|ITC|FB"
    r"|Light|Medium|Demi|Black|Bold|Narrow|Cond(?:ensed)?|Rounded))*"
)
