# Edit, then `dvc repro`: only what changed runs again. `textsmm fit --help` explains most keys, as flags.

corpus:
  source: api-docs  # or 20newsgroups-paper, 20newsgroups-full, or the path of your file or folder
  test_size: 0.2  # held out for the scores, unless the corpus has its own test part
  validation_size: 0.15  # cut from training, for choosing settings
  seed: 0

vocabulary:
  stop_words: null  # or a language, a file or a list
  ngrams: 1
  # min_df: 2  # the fewest documents that a word must be in

# Each entry is one row of the report and of MLflow. `tune: true` tries a few settings on validation data.
models:
  smm:  # the recommended model; gamma adapts to the corpus
    kind: smm
    n_components: 100
    penalty: l2
    gamma: auto
    postprocess: unit
  smm_words:  # the classifier of `textsmm fit`: the vector beside the words, their pairs and their pieces
    kind: smm
    n_components: 100
    classifier: linear
    postprocess: unit
  l1_smm:  # the paper's two models, on raw counts and raw vectors
    kind: smm
    n_components: 100
    penalty: l1
    gamma: 10
    lam: 1.0e-4
    weighting: counts
    max_iter: 40
    postprocess: none
  l2_smm:
    kind: smm
    n_components: 100
    penalty: l2
    gamma: 10
    lam: 1.0e-4
    weighting: counts
    max_iter: 40
    postprocess: none
  lda:
    kind: lda
    n_components: 100
  nmf:
    kind: nmf
    n_components: 100
  lsa:
    kind: lsa
    n_components: 100
  tfidf_svm:  # the usual baseline for labels
    kind: tfidf
    classifier: svm
    postprocess: unit

# Each key takes a list, and every combination is trained once. `same` keeps the entry's own value.
sweep:
  models: []  # the entries to vary, such as [smm]
  penalty: [same]  # such as [l1, l2]; L1 wants a gamma near 1
  gamma: [same]  # such as [auto, 10, 100, 1000]
  n_components: [same]
  seed: [same]
  # Add any other setting of an entry, such as `weighting: [tfidf, counts]`.

compute:
  dask: null  # for SMM: a number of local workers, or a scheduler's address
