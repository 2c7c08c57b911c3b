"""The text of a file that is one document: plain text, HTML, e-mail, Word or PDF."""

import logging
import re
from encodings import search_function
from io import BytesIO
from pathlib import Path
from typing import Any

from textsmm.corpus.formats.streams import guess_code_page, parsing_as, read_lines, read_whole, widened
from textsmm.corpus.markup import INLINE_ELEMENTS
from textsmm.errors import InputError

KINDS = {".html": "HTML", ".htm": "HTML", ".xhtml": "HTML", ".eml": "e-mail", ".docx": "Word", ".pdf": "PDF"}
MAX_OPEN_TAGS, _LONGEST_HEADER = 10_000, 10_000
# An opening tag that is not empty, and that the next of its kind does not close.
_NESTING = re.compile(r"(?i)<(?!(?:a|[bh]r|d[dt]|img|input|li|option|p|t[dhr]|wbr)\b)[a-z][^<>]*+(?<!/)>")
# Mail programs give their files no suffix.
_MIME_HEADERS = re.compile(r"(?i)(From .*\n)?((?!MIME-Version:)([\w-]+:|[ \t]).*\n)*+MIME-Version:")


def document_text(path: Path, suffix: str, encoding: str | None, notes: list[str]) -> str:
    kind = KINDS.get(suffix)
    if kind in (None, "HTML"):
        text = "".join(read_lines(path, encoding, notes, whole=True))
        if kind == "HTML":
            return _html_text(text)
        if suffix == ".txt" or not _MIME_HEADERS.match(text):
            return text
    with parsing_as(kind or "e-mail", "; save it as text"):
        if kind == "Word":
            import docx2txt

            return str(docx2txt.process(read_whole(path)))
        if kind == "PDF":
            from pypdf import PdfReader

            logging.getLogger("pypdf").setLevel(logging.ERROR)  # It warns of every small flaw that it mends.
            return "\n".join(page.extract_text() for page in PdfReader(read_whole(path)).pages)
        from email import message_from_binary_file, policy

        # Parsing a header takes time and memory by the square of its length.
        def header(name: str, value: str) -> Any:
            return policy.default.header_factory(name, value[:_LONGEST_HEADER])

        message = message_from_binary_file(
            read_whole(path), policy=policy.default.clone(header_factory=header)
        )
        return f"{message['subject'] or ''}\n{_mail_body(message)}".replace("\r\n", "\n").strip()


def _html_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    # The parser's time grows with the square of the depth.
    if html.count("<") > MAX_OPEN_TAGS and len(_NESTING.findall(html)) - html.count("</") > MAX_OPEN_TAGS:
        raise InputError(f"it leaves over {MAX_OPEN_TAGS:,} tags open, which is the limit: save it as text")
    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style", "template", "noscript"])
    page.unwrap_tags(INLINE_ELEMENTS.split())
    page.merge_text_nodes()
    return "\n".join(filter(None, map(str.strip, page.text(separator="\n").splitlines())))


def _mail_body(part: Any) -> str:
    """Every part that is shown as text, and the first of those that say the same. No attachment."""
    if part.is_attachment() or not (part.is_multipart() or part.get_content_maintype() == "text"):
        return ""
    if part.is_multipart():
        texts = list(filter(str.strip, map(_mail_body, part.get_payload())))
        return "\n".join(texts[:1] if part.get_content_subtype() == "alternative" else texts)
    content, named = part.get_payload(decode=True), part.get_content_charset("us-ascii")
    is_vague = named in ("us-ascii", "") or not search_function(named)
    encoding = (guess_code_page(BytesIO(content)) or "utf-8") if is_vague else widened(named)
    text = content.decode(encoding, "replace")
    return _html_text(text) if part.get_content_subtype() == "html" else str(text)
