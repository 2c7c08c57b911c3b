"""Taking HTML out of a text that may as well be code, or prose about HTML.

A parser would take `List<String>` and `a <b and c> d` for tags, so only HTML's own elements count, and only
in a text that shows itself to be HTML.
"""

import re
from html import unescape

INLINE_ELEMENTS = "a abbr b code em font i mark small span strong sub sup u wbr"
_OTHER_ELEMENTS = """address article aside big blockquote body br button caption center cite col colgroup dd
del div dl dt figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input ins kbd
label li link main meta nav o:p ol option p pre q s section select strike table tbody td tfoot th thead title
tr tt ul"""


def _any_of(elements: str) -> str:
    """In lower or in upper case, unlike a type such as `Label`."""
    return f"(?:{'|'.join(f'{elements} {elements.upper()}'.split())})"


_ELEMENT = _any_of(f"{INLINE_ELEMENTS} {_OTHER_ELEMENTS}")
# No part of a pattern reads past the place where its next try starts, so that time stays linear.
_END = r"(?:(?:\s++[\w:-]++){1,2}\s*+=[^<>]*+|[\s/]*+)>"
_SIGN_OF_HTML = rf"<(?:/{_ELEMENT}>|(?:br|BR|img|IMG){_END}|(?:a href|A HREF)=)"
_UNSEEN = r"(?is)<(?:(script|style)\b[^<>]*+>(?:(?!<\1).)*?</\1>|!--(?:(?!<!--).)*?-->|!doctype[^<>]*+>)"
_TAG = rf"</?(?:({_any_of(INLINE_ELEMENTS)})|{_any_of(_OTHER_ELEMENTS)}){_END}"
_ENTITY = r"&(?:[A-Za-z][A-Za-z\d]{1,30}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});"


def without_html(text: str) -> str:
    """What a browser would show of it.

    >>> without_html("Tom &amp; <b>J</b>erry<br />return a List<String>")
    'Tom & Jerry return a List<String>'
    >>> without_html("How do I centre a <div>?")
    'How do I centre a <div>?'
    """
    if "<" in text and re.search(_SIGN_OF_HTML, text):
        text = re.sub(_TAG, lambda tag: "" if tag[1] else " ", re.sub(_UNSEEN, " ", text))
    return re.sub(_ENTITY, _character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    """`unescape` alone would read the start of an unknown name, as `&not` in `&notes;`."""
    character = unescape(entity[0])
    return character if len(character) <= 2 else entity[0]
