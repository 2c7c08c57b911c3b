# Kesiraju, Burget, Szőke and Černocký, "Learning document representations using subspace multinomial
# model", Interspeech 2016: every table and figure. `textsmm init DIR --study paper`, then `dvc repro` in DIR.

corpus:
  source: 20newsgroups-paper
  seed: 0

vocabulary: {}  # the protocol has its own rule for words

models:
  # Tables 1, 3 and 4 and Figure 2, on raw vectors
  l1_smm: {kind: smm, n_components: 100, penalty: l1, gamma: 10, lam: 1.0e-4, weighting: counts, max_iter: 20, postprocess: none}
  l2_smm: {kind: smm, n_components: 100, penalty: l2, gamma: 10, lam: 1.0e-4, weighting: counts, max_iter: 20, postprocess: none}
  l1_smm_k1000: {kind: smm, n_components: 1000, penalty: l1, gamma: 10, lam: 1.0e-4, weighting: counts, max_iter: 20, postprocess: none}

  # The last column of Table 2; the others are points of the sweep
  l1_smm_gamma1000: {kind: smm, n_components: 100, penalty: l1, gamma: 1000, lam: 1.0e-4, weighting: counts, max_iter: 20, postprocess: none}
  l2_smm_gamma1000: {kind: smm, n_components: 100, penalty: l2, gamma: 1000, lam: 1.0e-4, weighting: counts, max_iter: 20, postprocess: none}

  # The paper's own solver (section 2.4)
  l1_smm_newton: {kind: smm, solver: newton, n_components: 100, penalty: l1, gamma: 10, lam: 1.0e-4, weighting: counts, max_iter: 8, postprocess: none}
  l2_smm_newton: {kind: smm, solver: newton, n_components: 100, penalty: l2, gamma: 10, lam: 1.0e-4, weighting: counts, max_iter: 8, postprocess: none}

  # The Gaussian mixture that section 3.2 suggests
  l1_smm_gmm: {kind: smm, n_components: 100, penalty: l1, gamma: 10, lam: 1.0e-4, weighting: counts, max_iter: 20, postprocess: none, clustering: gmm}

  # Table 3's rivals, each with its best post-processing on validation data
  lda: {kind: lda, n_components: 100}
  nmf: {kind: nmf, n_components: 100}

# Figure 1
sweep:
  models: [l1_smm, l2_smm]
  penalty: [same]
  gamma: [1.0e-4, 1, 10, 100]
  n_components: [100, 200, 300]
  seed: [same]

report:
  quoted: paper
