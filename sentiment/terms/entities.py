"""Decode HTML entities, but not the parameters of a URL."""

import re
lazy import html
lazy from html.entities import html5

# As in an HTML attribute, the semicolon is optional unless "=" or a letter follows.
# The length is bounded because int() refuses thousands of digits.
ENTITY = re.compile(r"&([#\w]\w{1,32}(?:;|(?![\w=])))", re.ASCII)


def decode_entity(match: re.Match[str]) -> str:
    # html.unescape() would also decode the start of an unknown name, as in "&notes;".
    is_entity = match[1].startswith("#") or match[1] in html5
    return html.unescape(match[0]) if is_entity else match[0]


def decode_entities(text: str) -> str:
    """'caf&eacute;'  ->  'café', but '?id=7&copy=1' is unchanged."""
    return ENTITY.sub(decode_entity, text)
