import numpy as np
import pytest

from textsmm.corpus import count_corpus
from textsmm.topics import find_boilerplate, fit_topics, strip_boilerplate
from textsmm.topics.terms import count_terms

FOOTER = "This message is private, and if it was not meant for you then please delete it at once."


def words_of(*themes):
    """Each theme is pieces of text with the shares of its documents that have them."""
    random, labels = np.random.default_rng(0), np.repeat(np.arange(len(themes)), 100)
    texts = [
        ". ".join(piece for piece, share in themes[label].items() if random.random() < share)
        for label in labels
    ]
    vectorizer, counts = count_corpus(texts)
    vectors = np.eye(8)[labels] + 0.05 * random.normal(size=(len(labels), 8))
    model = fit_topics(vectors, counts, vectorizer.vocabulary, len(themes), texts=texts)
    return [model.topics[number - 1].words for number in model.assign(vectors).topic[::100]]


def test_words_are_both_common_and_distinctive():
    first, _ = words_of({"rules": 0.03, "report": 1, "hockey": 0.6, "goal": 0.3}, {"report": 1, "tax": 0.5})
    assert first == ["hockey", "goal", "rules"]


def test_no_stop_word_number_or_piece_of_an_address():
    noise = ["the", "doesn't", "1993", "https://files.example.org/pub/index", "joe@cs.college.edu", "<br />"]
    first, _ = words_of(dict.fromkeys(noise, 0.9) | {"comet": 0.5, "mp3": 0.3}, {"tax": 0.9})
    assert first == ["comet", "mp3"]


def test_another_languages_stop_words_go_only_from_its_own_texts():
    assert words_of({"die katze und der hund": 0.9}, {"eine steuer": 0.9})[0] in (
        ["hund", "katze"],
        ["katze", "hund"],
    )
    assert "war" in words_of({"war": 0.3, "army": 0.9}, {"tax": 1, "the loan is in the bank": 1})[0]


def test_a_phrase_stands_for_its_words_and_one_form_for_the_others():
    first, second = words_of({"exchange rate": 0.8, "fee": 0.5, "fees": 0.3}, {"top up": 0.8, "pin": 0.4})
    assert (first, second) == (["exchange rate", "fee"], ["top up", "pin"])


def test_phrases_are_counted_in_the_texts_that_were_not_read_too():
    texts = [f"black hole. odd{row % 20} saying{row % 20}" for row in [0, 0, 0, *range(1, 98)]]
    vectorizer, counts = count_corpus(texts)
    leaves = np.arange(100) // 50
    terms, table = count_terms(counts, vectorizer.vocabulary, leaves, texts[:5], vectorizer.tokenizer)
    found = {term: table[:, [terms.index(term)]].toarray().ravel().tolist() for term in terms if " " in term}
    assert found == {"black hole": [50, 50], "odd0 saying0": [5, 2]}


def test_chinese_gets_whole_words():
    assert words_of({"研究生": 0.8, "考试": 0.5}, {"股票": 0.9})[0] == ["研究生", "考试"]
    first, _ = words_of({"基金": 0.9, "基金经理": 0.2, "分红": 0.5}, {"股票": 0.9})
    assert first == ["基金", "分红"]


def test_one_topic_has_the_commonest_words():
    assert words_of({"the": 1, "comet": 0.9, "moon": 0.4}) == [["comet", "moon"]]


@pytest.fixture
def bodies():
    random = np.random.default_rng(0)
    return [" ".join(f"w{word}" for word in random.integers(500, size=12)) for _ in range(300)]


@pytest.mark.parametrize(
    "footer",
    [FOOTER, FOOTER.replace(" if", "\n  if"), "Sent from my phone", "本邮件及其附件含有保密信息请勿转发"],
)
@pytest.mark.parametrize("joint", [" ", "\n\n"])
def test_a_footer_is_taken_out(bodies, footer, joint):
    texts = [body + joint + footer if row % 3 else body for row, body in enumerate(bodies)]
    passages = find_boilerplate(texts)
    assert [strip_boilerplate(text, passages).strip() for text in texts] == bodies
    assert strip_boilerplate(footer, passages) == footer


def test_a_header_and_a_footer_of_different_senders_are_taken_out(bodies):
    header = "Forwarded by the help desk of the northern office for your attention:"
    texts = [f"{header * (row % 2)} {body} {FOOTER * (row % 5 == 0)}" for row, body in enumerate(bodies)]
    assert find_boilerplate(texts) == [FOOTER, header]


def test_copies_of_a_document_are_not_boilerplate(bodies):
    assert find_boilerplate(bodies + bodies[:1] * 200) == []


def test_a_short_reply_loses_its_footer_and_a_notice_keeps_its_message(bodies):
    notice = "has left our warehouse and should be with you within three working days"
    notices = [f"Order {number} {notice}" for number in range(40)]
    passages = find_boilerplate([f"{text} {FOOTER}" for text in bodies + notices])
    for text in ("Refund", "Wrong size", notices[0]):
        assert strip_boilerplate(f"{text} {FOOTER}", passages).strip() == text


def test_a_signature_just_above_a_footer_is_taken_out_too(bodies):
    signature = "Kind regards from all of us at the northern help desk"
    texts = [f"{body} {signature * (row % 4 == 0)} {FOOTER}" for row, body in enumerate(bodies)]
    passages = find_boilerplate(texts)
    assert [strip_boilerplate(text, passages).strip() for text in texts] == bodies
