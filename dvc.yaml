# corpus -> counts -> vectors -> scores -> report -> MLflow. The settings are in params.yaml.
# `persist` stops DVC from clearing an output. Each stage replaces its own files, and no others.
# A checkout deletes a folder that it cannot restore, so where people keep files too, each of ours is named.
stages:
  check:
    desc: Validate params.yaml, and fingerprint the corpus and the code, wherever they are.
    cmd: sh stage.sh check
    always_changed: true
    outs:
      - data/fingerprints: {persist: true}

  preprocess:
    desc: Counts, vocabulary, labels and splits.
    cmd: sh stage.sh preprocess
    params: [corpus, vocabulary]
    deps:
      - data/fingerprints/preprocess
    outs:
      - data/processed/dataset.json: {persist: true}
      - data/processed/search.json: {persist: true}
      - data/processed/splits.npz: {persist: true}
      - data/processed/counts.json: {persist: true}
      - data/processed/counts.data: {persist: true}
      - data/processed/counts.indices: {persist: true}
      - data/processed/counts.offsets: {persist: true}
      - data/processed/ids.utf8: {persist: true}
      - data/processed/ids.offsets: {persist: true}
      - data/processed/texts.utf8: {persist: true}
      - data/processed/texts.offsets: {persist: true}
      - data/processed/columns.utf8: {persist: true}
      - data/processed/columns.offsets: {persist: true}

  train:
    foreach: ${models}
    do:
      desc: Tune and fit one model, and embed every document.
      cmd: sh stage.sh train '${key}'
      deps:
        # It holds the settings that decide the vectors, so another classifier or clustering retrains nothing.
        - data/fingerprints/train/${key}
        - data/processed
      outs:
        - data/trained/${key}: {persist: true}

  classify:
    foreach: ${models}
    do:
      desc: Fit and score its classifier, and write the model file.
      cmd: sh stage.sh classify '${key}'
      params: ["models.${key}"]
      deps:
        - data/fingerprints/score
        - data/processed
        - data/trained/${key}
      outs:
        - data/models/${key}: {persist: true}

  cluster:
    foreach: ${models}
    do:
      desc: Cluster its vectors and score the clusters.
      cmd: sh stage.sh cluster '${key}'
      params: ["models.${key}"]
      deps:
        - data/fingerprints/score
        - data/processed
        - data/trained/${key}
      outs:
        - data/clusters/${key}/cluster.json: {persist: true}

  sweep:
    desc: Train, classify and cluster one point of the grid, with each value of any further axes.
    matrix:
      model: ${sweep.models}
      penalty: ${sweep.penalty}
      gamma: ${sweep.gamma}
      n_components: ${sweep.n_components}
      seed: ${sweep.seed}
    cmd: sh stage.sh sweep '${key}'
    deps:
      # It holds the point's own settings, so editing the rest of the grid leaves the point alone.
      - data/fingerprints/sweep/${key}
      - data/processed
    outs:
      - data/models/${key}: {persist: true}

  report:
    desc: The summary table, the figures and the HTML page.
    cmd: sh stage.sh report
    params: [corpus, models, sweep]
    deps:
      - data/fingerprints/report
      - data/processed
      - data/trained
      - data/models
      - data/clusters
    outs:
      - reports/report.html: {persist: true}
      - reports/explorer.html: {persist: true}
      - reports/summary.csv: {persist: true}
      - reports/curves.csv: {persist: true}
      - reports/comparison.png: {persist: true}
      - reports/metrics.json: {persist: true}
      - reports/results.json: {persist: true}
      - reports/scores.json: {persist: true}

  publish:
    desc: One MLflow row for each model. It always runs, so a deleted database is rebuilt.
    cmd: sh stage.sh publish
    always_changed: true
    deps:
      - reports/report.html

metrics:
  - reports/scores.json

plots:
  - Accuracy:
      template: bar_horizontal
      x: accuracy
      y: {reports/summary.csv: model}
  - NMI:
      template: bar_horizontal
      x: nmi
      y: {reports/summary.csv: model}
  - reports/curves.csv:
      x: iteration
      y: objective
      template: scatter
  - reports/comparison.png
