import pytest

from textsmm import SearchIndex, TextModel, find_duplicates, load
from textsmm.corpus import Tokenizer, VocabularyOptions
from textsmm.corpus.markup import without_html

TICKET = (
    "<!DOCTYPE html><html><head><style>p {color: red}</style></head><body><!-- id 7 -->"
    '<div dir="ltr" style="margin:0">My <b>pr</b>inter&nbsp;is<o:p></o:p></div><TD nowrap width=3>dead</TD>'
    '<img src="logo.png"><script>if (a < b) go()</script></body></html>'
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TICKET, "my printer is dead"),
        ("good film<br /><br />bad end", "good film bad end"),
        ("caf&eacute; &amp; th&#233; &lt;div&gt;", "café thé div"),
        ("<p>a List<String>, a Box<Label> and a vector<int></p>", "list string box label and vector int"),
        ("if x <b and yy> zz<br>write to <ann@site.org>", "if and yy zz write to ann site org"),
        ("centre a <div> in a <table>", "centre div in table"),
        ("add a <script> tag<br>at the end", "add script tag at the end"),
        ("site?id=1&copy=2 Q&notes;", "site id copy notes"),
    ],
)
def test_html_gives_the_words_that_it_shows(text, words):
    assert VocabularyOptions().tokenizer()(text) == words.split()


def test_a_tokeniser_that_was_saved_without_the_setting_reads_tags():
    assert Tokenizer.model_validate_json("{}")("one<br>two") == ["one", "br", "two"]
    assert VocabularyOptions(strip_html=False).tokenizer()("one<br>two") == ["one", "br", "two"]


@pytest.mark.parametrize("opening", ["<script>", "<!--", "<a x=", "<p ", "&a"])
def test_thousands_of_openings_without_an_end_stay_text(opening):
    assert without_html("<br>" + opening * 50_000) == " " + opening * 50_000


def test_a_model_search_and_duplicates_read_html_as_its_text(tmp_path):
    plain = ["the printer is jammed", "the printer has no paper", "reset my password", "my password is lost"]
    marked = [f'<div class="mail">{text.replace(" ", "&nbsp;", 1)}<br /></div>' for text in plain]
    TextModel.fit(marked, list("aabb"), kind="lsa", n_components=2).save(tmp_path / "m.smm")
    model = load(tmp_path / "m.smm")
    assert model.vocabulary == ["is", "my", "password", "printer", "the"]
    assert (model.predict_proba(marked) == model.predict_proba(plain)).all()
    index = SearchIndex(model, marked)
    assert index.search("the printer is", 1)[0].passage == plain[0]
    assert list(index.unknown_words("div nbsp")) == ["div", "nbsp"]
    assert find_duplicates([plain[0], marked[0], marked[2]]).group.tolist() == [1, 1, 0]
