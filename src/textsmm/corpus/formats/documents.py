"""The text of a file that is one document: plain text, HTML, e-mail, Word or PDF."""

import logging
from pathlib import Path

from textsmm.corpus.formats.streams import parsing_as, read_lines, read_whole

KINDS = {".html": "HTML", ".htm": "HTML", ".xhtml": "HTML", ".eml": "e-mail", ".docx": "Word", ".pdf": "PDF"}
_INSIDE_WORDS = ["a", "b", "em", "font", "i", "mark", "small", "strong", "sub", "sup", "u", "wbr"]


def document_text(path: Path, suffix: str, encoding: str | None, notes: list[str]) -> str:
    if (kind := KINDS.get(suffix)) in (None, "HTML"):
        text = "".join(read_lines(path, encoding, notes))
        return _html_text(text) if kind else text
    with parsing_as(kind, "; save it as text"):
        return {"e-mail": _mail_text, "Word": _word_text, "PDF": _pdf_text}[kind](path)


def _html_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style", "template", "noscript"])
    page.unwrap_tags(_INSIDE_WORDS)
    page.merge_text_nodes()
    return "\n".join(filter(None, map(str.strip, page.text(separator="\n").splitlines())))


def _mail_text(path: Path) -> str:
    """The subject and the body, without other headers or attachments."""
    from email import message_from_binary_file, policy

    message = message_from_binary_file(read_whole(path), policy=policy.default)
    text = ""
    if body := message.get_body(("plain", "html")):
        if not body.get_content_charset():
            body.set_param("charset", "utf-8")
        text = _html_text(body.get_content()) if body.get_content_subtype() == "html" else body.get_content()
    return f"{message['subject'] or ''}\n{text}".replace("\r\n", "\n").strip()


def _word_text(path: Path) -> str:
    import docx2txt

    return str(docx2txt.process(read_whole(path)))


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # It warns of every small flaw that it mends.
    return "\n".join(page.extract_text() for page in PdfReader(read_whole(path)).pages)
