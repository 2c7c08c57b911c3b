"""The reader guesses where names and contents agree, never cuts a text, and otherwise stops."""

import csv
import io
import random

import pytest

from textsmm.corpus import CorpusOptions, Reading, read_corpus
from textsmm.errors import InputError, naming_flags

TEXTS = [f"The {thing} is out of order again" for thing in ("printer", "lift", "phone", "door", "fan", "tap")]
LABELS = ["red", "blue"] * 3
MANY = [f"this is text number {number}" for number in range(40)]
COMMAS = ["Fine, but slow", "Cold food and a wait", "Slow at first, then,, lovely", 'He said "no", and left']


def table(*columns, header=None, separator=","):
    rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header] * (header is not None) + rows) + "\n"


@pytest.mark.parametrize("header", ["label,text", "mood,remark", "label,text,,", None])
@pytest.mark.parametrize("texts", [COMMAS * 2, [f"{text}, really" for text in COMMAS * 2]])
def test_unquoted_commas_cut_no_text(write, header, texts):
    corpus = read_corpus(write("a.csv", table(["bad", "good"] * 4, texts, header=header)))
    assert (corpus.texts, corpus.labels) == (texts, ["bad", "good"] * 4)


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize(
    "texts", [COMMAS, ["Great product, would buy again", "Terrible, broke", "Okay, fine"]]
)
def test_one_column_with_commas_is_whole(write, name, texts):
    corpus = read_corpus(write(name, table(texts)))
    assert (corpus.texts, corpus.classes) == (texts, [])


@pytest.mark.parametrize(
    "header",
    [
        "0,1",
        "V1,V2",
        "v1,v2,,,",
        "Beschreibung,Gruppe",
        "description,team",
        "Faults, by week\n\ndescription,team",
        "Weekly faults,\nBeschreibung,Gruppe",
        None,
    ],
)
def test_a_header_is_no_document_and_a_document_no_header(write, header):
    corpus = read_corpus(write("a.csv", table(TEXTS, LABELS, header=header)))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize("first", ["Thanks,red", "comment,red", "It is the only one,green"])
def test_a_first_document_that_is_short_or_rare_is_kept(write, first):
    assert len(read_corpus(write("a.csv", table(TEXTS, LABELS, header=first)))) == 7


@pytest.mark.parametrize(
    ("header", "other"),
    [
        ("article", [1000 + i % 3 for i in range(40)]),
        ("document", [f"scan of page {i}.pdf" for i in range(40)]),
        ("content", [f"https://example.org/{word}" for word in "abcdefghij" * 4]),
        ("comment", ["please call me back"] + [""] * 39),
        ("text", range(40)),
    ],
)
def test_a_usual_name_does_not_outrank_the_contents(write, header, other):
    corpus = read_corpus(write("a.csv", table(other, MANY, ["x", "y"] * 20, header=f"{header},story,label")))
    assert corpus.texts == MANY


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table(["a", "b"] * 20, MANY, header="other\tthanks", separator="\t"), "header or a document"),
        (table(["a", "b"] * 20, MANY, header="question,Where is my order"), "header or a document"),
        (table(TEXTS, header="What did you like most?"), "header or a document"),
        (table(TEXTS, header="Q5. Anything else to add"), "header or a document"),
        (table([f"It cost 1,{i}00 dollars in all" for i in range(9)]), "could be column 1, column 2"),
        (table(["video", "image"] * 20, MANY, header="content,id"), "looks like text"),
        (table(MANY, [i % 25 * 37 for i in range(40)], header="text,target"), "hardly repeat"),
        (table(MANY, [1, 5] * 20, ["a", "b"] * 20, header="text,stars,shop"), "could be 'stars', 'shop'"),
        (table(TEXTS, LABELS, header="text,label") + "No label here, sadly\n", "line 8 seems to be cut"),
        (table([f"Sales in week {i}.xlsx" for i in range(6)], LABELS, header="document,label"), "like text"),
        (table(TEXTS, header="Thanks"), "row 1 .* header or a document: set header to true"),
        (table(MANY, ["a", "b"] * 20, header="What did you think of us?,Shop"), "header or a document"),
        (table(TEXTS, LABELS, header="Consumer complaint narrative,Product"), "header or a document"),
        (table(TEXTS, LABELS, header="Thanks!,green"), "header or a document"),
        (table(["Yes", "No"] * 3, TEXTS, separator=", "), "set separator to ',', or set format to lines"),
        (table(["Good one", "Bad thing", "So so"], TEXTS[:3]), "could be column 1, column 2"),
        (table(COMMAS * 2, ["a", "b"] * 4, header="text,label"), "line 2 has more than 2 cells"),
        ("text,label,note\nfine by me,a,\nslow, cold,b,\n", "line 3 has more than 3 cells"),
        (table(["it is ok"] * 6, TEXTS, header="comment,description"), "could be 'comment', 'description'"),
        (table(range(40), ["a few words"] + [""] * 39, header="id,comment"), "set text_column"),
        (
            table(MANY, [f"t{i}" for i in range(40)], header="text,topic"),
            "'topic', whose values hardly repeat",
        ),
        (table(MANY, [i / 7 for i in range(40)], header="text,target"), "hardly repeat"),
        (table(MANY, [2020, 2021] * 20, header="text,year"), "'year', though the cells are numbers"),
        (
            table(TEXTS, LABELS, "aabbcc", header="text,team,site"),
            "for topics alone, set label_column to none",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubt_stops_and_names_the_key(write, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write("a.csv", content))


def test_numbers_before_a_text_with_commas_are_not_rs_row_names(write):
    texts = [f"{text}, alas" for text in TEXTS]
    assert read_corpus(write("a.csv", table(range(1, 7), texts, header="number,text"))).texts == texts
    from_r = table(range(1, 7), TEXTS, LABELS, header="text\tlabel", separator="\t")
    assert read_corpus(write("a.tsv", from_r)).labels == LABELS


@pytest.mark.parametrize("header", [",0", "Number,What did you think of the course?"])
def test_any_header_above_row_numbers(write, header):
    assert read_corpus(write("a.csv", table(range(6), TEXTS, header=header))).texts == TEXTS


def test_a_question_beside_times_is_a_header_and_a_hash_is_none(write):
    times = [f"3/{day}/2024 9:15:00 AM" for day in range(1, 7)]
    assert (
        read_corpus(write("a.csv", table(times, TEXTS, header="When,What went wrong today?"))).texts == TEXTS
    )
    hashes = ["a1f3-9c", "77b0-e2", "0c4d-1a", "fe19-0b", "5a5a-3d", "9e0c-44"]
    assert read_corpus(write("a.csv", table(hashes, TEXTS))).texts == TEXTS


def test_the_command_line_gets_flags(write):
    with naming_flags(), pytest.raises(InputError, match="give --header, or give --no-header"):
        read_corpus(write("a.csv", table(TEXTS, header="Thanks")))


@pytest.mark.parametrize(
    ("column", "classes"),
    [([0, 1] * 20, 2), ([f"n{min(i, 37)}" for i in range(40)], 0), (["2024-01-05"] * 40, 0), (range(40), 0)],
)
def test_which_columns_without_a_usual_name_are_classes(write, column, classes):
    assert len(read_corpus(write("a.csv", table(MANY, column, header="text,other"))).classes) == classes


@pytest.mark.parametrize(
    ("name", "classes"),
    [("label", 20), ("target", 20), ("class", 20), ("Class Index", 4), ("stars", 5), ("Rating", 5)],
)
def test_numbered_classes_and_ratings_need_no_option(write, name, classes):
    labels = [str(1 + i % classes) for i in range(30)]
    assert read_corpus(write("a.csv", table(MANY[:30], labels, header=f"text,{name}"))).labels == labels


def test_a_column_of_one_value_is_no_rival_to_the_labels(write):
    path = write("a.csv", table(TEXTS, ["en"] * 6, LABELS, header="text,lang,team"))
    assert read_corpus(path).labels == LABELS


@pytest.mark.parametrize("header", ["issue,team", "utterance,foo", "bar_baz,foo", "Meinung,Gruppe"])
def test_an_unusual_header_needs_no_option(write, header):
    assert read_corpus(write("a.csv", table(MANY, ["a", "b"] * 20, header=header))).texts == MANY


def test_a_question_among_questions_is_a_document(write):
    questions = [f"{text}?" for text in TEXTS]
    assert read_corpus(write("a.csv", table(questions))).texts == questions


def test_chinese_with_signs_in_it_is_not_a_code(write):
    texts = [f"转发微博//@小明:今天天气很好我们去公园{number}次" for number in range(6)]
    assert read_corpus(write("a.csv", table(texts, LABELS, header="text,label"))).texts == texts


def test_a_title_joins_its_body_and_other_text_is_not_left_in_silence(write):
    bodies = [f"{text}, and it was so last week too" for text in TEXTS]
    corpus = read_corpus(write("a.tsv", table(bodies, TEXTS, header="body\tSubject", separator="\t")))
    assert corpus.texts == [f"{title}\n{body}" for title, body in zip(TEXTS, bodies, strict=True)]
    assert corpus.reading.text_columns == ("Subject", "body")
    corpus = read_corpus(write("a.tsv", table(TEXTS, bodies, header="title\ttext", separator="\t")))
    assert corpus.texts == bodies
    assert "The text in 'title' was not read; set text_column" in corpus.notes[-1]


def test_a_test_file_without_the_label_column_is_unlabelled(write, tmp_path):
    write("train.csv", table(TEXTS, "aabbcc", LABELS, header="text,site,target"))
    write("test.csv", table(TEXTS, "aabbcc", header="text,site"))
    assert read_corpus(tmp_path).labels == LABELS + [None] * 6


def test_repeated_ids_are_noted_and_none_is_made_to_collide(write):
    corpus = read_corpus(write("a.csv", table([2, "", 2], TEXTS[:3], header="id,text")))
    assert corpus.ids == ["2", "(row 2)", "2"]
    assert "Repeated ids, which are kept: 1" in corpus.notes[-1]


def test_new_documents_are_read_as_in_training(write):
    def read_new(reading, content, **options):
        return read_corpus(
            CorpusOptions(source=write("new.csv", content), **options).for_model(reading)
        ).texts

    named = read_corpus(write("a.csv", table(TEXTS, LABELS, header="story,team"))).reading
    assert named == Reading(text_columns=("story",))
    assert read_new(named, "comment,STORY\nasked for a password too,no paper\n") == ["no paper"]
    assert read_new(named, table(TEXTS)) == TEXTS
    assert read_new(named, "text\nno paper\n", text_column="text") == ["no paper"]
    numbered = read_corpus(write("b.tsv", table(TEXTS[::-1], TEXTS, separator="\t")), text_column=2).reading
    assert numbered == Reading(text_columns=(2,))
    assert read_new(numbered, table(TEXTS, TEXTS[::-1], separator="\t")) == TEXTS[::-1]
    with pytest.raises(InputError, match="column 'story', but this table has only 'text', 'region': set"):
        read_new(named, "text,region\nno paper,north\n")
    for reading, content in [(named, "id,text\n1,no paper\n"), (numbered, table(TEXTS, LABELS))]:
        with pytest.raises(InputError, match=r"the model read its text from .* set text_column"):
            read_new(reading, content)


def random_table(chance):
    """Texts, labels, and a file of them in a random dialect."""
    words = [
        "paper",
        "it's",
        "jam,",
        '"so"',
        "café",
        "5",
        "late;",
        "a|b",
        "the",
        "end.",
        "text",
        "très",
        "\n",
    ]
    size = chance.choice([6, 12, 60])
    texts = [f"Once {' '.join(chance.choices(words, k=chance.randint(3, 12)))} again" for _ in range(size)]
    labels = chance.choice([["spam", "ham"], ["0", "1"], ["very good", "bad", "so so"]]) * size
    columns = [(chance.choice(["text", "Body", "Beschreibung"]), texts), ("Label", labels[:size])]
    columns += [("id", range(1, size + 1))] * chance.randint(0, 1)
    chance.shuffle(columns)
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    for _ in range(chance.randint(0, 2)):
        rows.insert(chance.randrange(size), chance.choice([[], [""] * len(columns)]))
    if chance.random() < 0.8:
        case = chance.choice([str, str.upper, str.lower])
        rows = [*chance.choice([[], [["Export of March"], []]]), [case(name) for name, _ in columns], *rows]
    file = io.StringIO()
    dialect = {
        "delimiter": chance.choice(",;\t|"),
        "quotechar": chance.choice('""\''),
        "quoting": chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    }
    csv.writer(file, lineterminator="\n", **dialect).writerows(rows)
    content = file.getvalue().replace("\n", chance.choice(["\n", "\r\n", "\r"]))
    return texts, labels[:size], content.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def test_random_tables_in_any_dialect_come_back_whole(write):
    for seed in range(300):
        texts, labels, content = random_table(random.Random(seed))
        corpus = read_corpus(write("a.csv", content))
        assert (corpus.texts, corpus.labels) == (texts, labels), seed
