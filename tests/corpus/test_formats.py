"""What people really have: JSON as pandas writes it, workbooks, pages, mail, and files in code pages."""

import gzip
import io
import json
import zipfile
from email.message import EmailMessage
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from textsmm.corpus import CorpusOptions, input_files, read_corpus, source_fingerprint
from textsmm.errors import InputError

TEXTS = [
    "The printer is out of paper",
    "I forgot my password",
    "Paper is stuck, again",
    "Please reset it now",
]
LABELS = ["hardware", "account"] * 2
FRAME = pd.DataFrame({"story": TEXTS, "team": LABELS})


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def open_document_sheet(rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="One">'
        f"{body}</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    members = {"content.xml": content, "META-INF/manifest.xml": "<manifest/>"}
    return zipped(mimetype="application/vnd.oasis.opendocument.spreadsheet", **members)


SAVED = {
    **{f"{way}.json": FRAME.to_json(orient=way) for way in ("columns", "index", "split", "table", "values")},
    "indented.json": FRAME.to_json(indent=2),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "wrapped.json": json.dumps({"version": 1, "data": FRAME.to_dict("records")}),
    "table.zip": zipped(**{"export/tickets.csv": FRAME.to_csv(index=False)}),
    "with-readme.zip": zipped(**{"README.md": "About", "tickets.csv": FRAME.to_csv(index=False)}),
    "named-rows.json": FRAME.set_axis(list("wxyz")).to_json(),
    "fasttext.tsv": "".join(f"__label__{label}\t{text}\n" for text, label in FRAME.values),
    "lines.zip": zipped(**{"a.jsonl": FRAME.to_json(orient="records", lines=True)}),
    "apostrophes.csv": FRAME.to_csv(index=False, quotechar="'"),
    "fasttext.txt": "".join(f"__label__{label} {text}\n\n" for text, label in FRAME.values),
    "trailing.train": "".join(f"{text} __label__{label}\n" for text, label in FRAME.values),
    "a.ods": open_document_sheet([FRAME.columns, *FRAME.values]),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_form_gives_the_same_documents(write, name):
    corpus = read_corpus(write(name, SAVED[name]))
    assert (corpus.texts, corpus.labels, corpus.ids) == (TEXTS, LABELS, list("1234"))


def test_json_from_each_id_to_its_text(write):
    texts = {f"doc{number}": f"this is text {number}" for number in range(30)}
    corpus = read_corpus(write("a.json", json.dumps(texts)))
    assert dict(zip(corpus.ids, corpus.texts, strict=True)) == texts


def test_any_quote_character_can_be_named(write):
    assert read_corpus(write("a.csv", FRAME.to_csv(quotechar="~")), quote_char="~").texts == TEXTS


@pytest.mark.parametrize("content", [FRAME.to_csv(index=False), SAVED["columns.json"], SAVED["fasttext.txt"]])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    corpus = read_corpus("-")
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)
    assert input_files(CorpusOptions(source="-")) == []
    with pytest.raises(InputError, match=r"^standard input: there are no documents"):
        read_corpus("-")
    with pytest.raises(InputError, match="save it to a file"):
        source_fingerprint(CorpusOptions(source="-"))


def test_cells_of_a_workbook_read_as_shown(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["one_x000D_\ntwo", "a"],
        ["merged below", None],
        ["#N/A", "b"],
        ["no result", '=IF(A1="x y","","")'],
    ]
    for row in [["My title"], ["text", "label"], *rows, ["an error", "#DIV/0!"]]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    corpus = read_corpus(tmp_path / "a.xlsx")
    assert corpus.texts == ["one\ntwo", "merged below", "", "no result", "an error"]
    assert corpus.labels == ["a", "a", "b", None, None]


def test_a_workbook_of_excel_97():
    """The file was written with xlwt: a title, a merged label, a number and an error."""
    corpus = read_corpus(Path(__file__).with_name("tickets.xls.gz"))
    assert (corpus.texts[0], len(corpus)) == ("The café's printer is out of paper", 4)
    assert corpus.labels == ["hardware", "hardware", "7", None]


def test_parquet_with_pictures_and_partitions(tmp_path):
    frame = FRAME.assign(picture=[b"\xff\xd8"] * 4, team=["a/b", "c", "c", None])
    frame.to_parquet(tmp_path / "a", partition_cols=["team"])
    corpus = read_corpus(tmp_path / "a")
    assert dict(zip(corpus.texts, corpus.labels, strict=True)) == dict(
        zip(TEXTS, ["a/b", "c", "c", None], strict=True)
    )
    assert len(set(corpus.ids)) == 4


def test_partitions_are_one_corpus_whatever_their_files_are_called(write, tmp_path):
    for team, rows in FRAME.groupby("team"):
        write(f"team={team}/{team}.parquet", rows[["story"]].to_parquet(index=False))
    assert read_corpus(tmp_path).labels == sorted(LABELS)


def test_pages_mail_word_and_pdf_are_read_as_their_text(write, tmp_path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    write(
        "1.html", "<title>Menu</title><style>p {}</style><p><b>C</b>af&eacute;</p><p>open<script>x</script>"
    )
    for name, subtype, body in [("2.eml", "plain", "Très bon"), ("3.eml", "html", "<div>Très bon</div>")]:
        mail = EmailMessage()
        mail["From"], mail["Subject"] = "ann@example.org", "Café"
        mail.set_content(body, subtype, charset="latin-1", cte="base64")
        mail.add_attachment("not the body")
        write(name, mail.as_bytes())
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    runs = "<w:p><w:r><w:t>Dear </w:t></w:r><w:r><w:t>Ann</w:t></w:r></w:p>"
    write("4.docx", zipped(**{"word/document.xml": f'<w:document xmlns:w="{space}">{runs}</w:document>'}))
    figure = Figure()
    figure.text(0.1, 0.5, "Printed words")
    with rc_context({"pdf.use14corefonts": True}):
        figure.savefig(tmp_path / "5.pdf")
    write("6.html", '<!doctype html><meta name="generator" content="textsmm"><p>A page of ours')
    expected = ["Menu\nCafé\nopen", "Café\nTrès bon", "Café\nTrès bon", "Dear Ann", "Printed words"]
    assert read_corpus(tmp_path).texts == expected
    assert read_corpus(tmp_path / "4.docx").texts == ["Dear Ann"]
    write("7.docx", "damaged")
    with pytest.raises(InputError, match=r"7\.docx: it is not valid Word"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Сегодня утром в городе прошёл сильный дождь"),
        ("cp1253", "Σήμερα ο καιρός είναι καλός"),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy"),
        ("gbk", "中国人民银行今天宣布下调存款准备金率"),
        ("cp932", "今日は①天気がとても良いので、公園へ散歩に行きました"),
        ("cp949", "오늘 날씨가 매우 좋습니다 똠"),
    ],
)
def test_a_code_page_that_begins_late(write, encoding, text):
    texts = [f"plain English row {number}" for number in range(2000)] + [text] * 5
    assert read_corpus(write("a.txt", "\n".join(texts).encode(encoding))).texts == texts


@pytest.mark.parametrize("before", [0, 3, 3000])
def test_damaged_utf8_names_its_line(write, before):
    line = "It’s a café in Zürich\n".encode()
    with pytest.raises(InputError, match=f"line {before + 1} is damaged"):
        read_corpus(write("a.txt", line * before + b"a caf\xc3 here\n" + line * 3))


def test_utf8_with_more_damage_than_accents_is_no_code_page(write):
    with pytest.raises(InputError, match="line 1 is damaged"):
        read_corpus(write("a.txt", b"it\xe2\x80 is\nso \xff\xfe bad\n" + "a café\n".encode()))


@pytest.mark.parametrize("text", ["It cost £5", "It’s “only” £5 – or £6", "a naïve plan"])
def test_a_sign_or_two_are_western(write, text):
    assert read_corpus(write("a.txt", f"plain words\n{text}\n".encode("cp1252"))).texts[1] == text


@pytest.mark.parametrize(
    ("name", "headers", "body"),
    [
        ("1", "MIME-Version: 1.0\nContent-Transfer-Encoding: base64", "VHLDqHMgYm9uCmNhZsOp"),
        ("1.eml", "To: ann@example.org", "Très bon\ncafé"),
        ("1.eml", "Content-Type: text/plain; charset=unknown-8bit", "Très bon\ncafé"),
        (
            "1.eml",
            "Content-Type: multipart/mixed; boundary=B",
            "--B\nContent-Type: text/html\n\n<span>T</span>r&egrave;s bon\n"
            "--B\nContent-Type: image/png\n\nxx\n--B\n\ncafé\n--B--",
        ),
    ],
)
def test_mail_loses_no_text(write, tmp_path, name, headers, body):
    write(name, f"Subject: Hello\n{headers}\n\n{body}\n".encode("cp1252"))
    assert read_corpus(tmp_path).texts == ["Hello\nTrès bon\ncafé"]


@pytest.mark.parametrize(
    ("declared", "encoding", "body"),
    [
        ("us-ascii", "cp1252", "It cost £5"),
        ("us-ascii", "cp932", "今日は①天気がとても良いので、公園へ散歩に行きました"),
        ("us-ascii", "utf-8", "It cost £5"),
        ("us-ascii", "iso-2022-jp", "今日は天気が良い"),
        ("iso-8859-1", "cp1252", "It’s “fine”"),
        ("gb2312", "gbk", "朱镕基"),
    ],
)
def test_mail_is_decoded_as_mail_programs_do(write, declared, encoding, body):
    mail = f"Subject: Hello\nContent-Type: text/plain; charset={declared}\n\n{body}\n"
    assert read_corpus(write("1.eml", mail.encode(encoding))).texts == [f"Hello\n{body}"]


@pytest.mark.parametrize(
    ("content", "message"),
    [('\n\n[{"text": "a"},\n\n {"text": x}]', "on line 5"), ('{"text": [], "label": []}', "no documents")],
)
def test_a_fault_in_json_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write("a.json", content))


def test_a_label_merged_down_an_open_document_sheet_belongs_to_each_row(write):
    rows = [["text", "label"], *zip(TEXTS, ["account", "TALL", "COVERED", "account"], strict=True)]
    with zipfile.ZipFile(io.BytesIO(open_document_sheet(rows))) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    members["content.xml"] = (
        members["content.xml"]
        .replace(
            '"One">',
            '"One"><table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>',
        )
        .replace(
            "<table:table-row>", '<table:table-row><table:table-cell table:number-columns-repeated="2"/>'
        )
        .replace("><text:p>TALL", ' table:number-rows-spanned="2"><text:p>hardware')
        .replace(
            'table-cell office:value-type="string"><text:p>COVERED</text:p></table:table-cell>',
            "covered-table-cell/>",
        )
    )
    corpus = read_corpus(write("merged.ods", zipped(**members)))
    assert corpus.labels == ["account", "hardware", "hardware", "account"]


def test_a_binary_file_of_any_suffix_is_left_out_of_a_folder(write, tmp_path):
    binary = b"\xf7\x02\x01\x83\x92\xc0\x1c;\0\0\0\0\x03\xe8 TeX output"
    write("card.dvi.gz", gzip.compress(binary))
    write("program", b"\x7fELF\x02\x01\x01\0" + bytes(range(256)))
    texts = {"a": "a stray \0 in é" + "é" * 3000, "b.rst": "Café in UTF-16", "c.1": "£5 for a coffee"}
    for (name, text), encoding in zip(texts.items(), ("utf-8", "utf-16", "cp1252"), strict=True):
        write(name, text.encode(encoding))
    corpus = read_corpus(tmp_path)
    assert corpus.texts == list(texts.values())
    assert corpus.notes[0] == "Not read as documents: 'card.dvi.gz', 'program'."
    write("d.txt", binary)  # Its name promises text, so it is damaged.
    with pytest.raises(InputError, match=r"d\.txt: line 1 is damaged"):
        read_corpus(tmp_path)
