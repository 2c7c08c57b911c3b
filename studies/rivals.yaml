# SMM and every rival on the same counts, splits and scorer: `textsmm init DIR --study rivals`, then
# `dvc repro` in DIR. It needs textsmm's extras fasttext, lstm, pretrained and tomotopy.
#
# `tune: true` is four trials on validation data, and the slow kinds make them on a sample of training.
# Each model's post-processing is chosen on validation data too.

corpus:
  # For R8, give its training file as `source` and its test file as `test_source`.
  source: 20newsgroups-paper
  seed: 0

vocabulary: {}

models:
  # Trained on this corpus, without labels
  smm: {kind: smm, n_components: 100, tune: true, tune_documents: 2000}
  bayesian_smm: {kind: bayesian_smm, n_components: 100, tune: true, tune_documents: 2000}
  lsa: {kind: lsa, n_components: 100, tune: true}
  ppca: {kind: ppca, n_components: 100, tune: true}
  nmf: {kind: nmf, n_components: 100, tune: true}
  plsa: {kind: plsa, n_components: 100, tune: true}
  lda: {kind: lda, n_components: 100, tune: true}
  gibbs_lda: {kind: gibbs_lda, n_components: 100, tune: true}
  doc2vec: {kind: doc2vec, n_components: 100, tune: true}
  stc: {kind: stc, n_components: 100, tune: true}
  mgctm: {kind: mgctm, n_components: 110, tune: true}

  # One dimension for each word. `smm_words` is the classifier of `textsmm fit`, which has the vector too.
  smm_words: {kind: smm, n_components: 100, classifier: linear, tune: true, tune_documents: 2000}
  tfidf_svm: {kind: tfidf, classifier: svm, tune: true}
  tfidf_logistic: {kind: tfidf, classifier: logistic, tune: true, tune_documents: 2000}
  tfidf_naive_bayes: {kind: tfidf, classifier: naive_bayes, tune: true}

  # Supervised. 110 is five topics for each of 20 classes, and ten shared.
  supervised_smm: {kind: supervised_smm, n_components: 100, tune: true, tune_documents: 2000}
  medstc: {kind: medstc, n_components: 100, tune: true}
  disclda: {kind: disclda, n_components: 110, tune: true}
  ngram_lm: {kind: ngram_lm, tune: true}
  fasttext: {kind: fasttext, n_components: 100, tune: true}
  lstm: {kind: lstm, n_components: 100, tune: true}

  # Pretrained on other text
  minilm: {kind: pretrained, tune: true}

sweep:
  models: []
  penalty: [same]
  gamma: [same]
  n_components: [same]
  seed: [same]

compute:
  dask: null  # for SMM: a number of local workers, or a scheduler's address
