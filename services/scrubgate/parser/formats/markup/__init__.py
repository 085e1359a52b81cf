"""HTML and XML, edited in place."""

from scrubgate.parser.formats.markup.html_walk import looks_like_html, walk_html
from scrubgate.parser.formats.markup.xml_walk import looks_like_xml, walk_xml

__all__ = ["looks_like_html", "looks_like_xml", "walk_html", "walk_xml"]
