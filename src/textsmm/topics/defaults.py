"""The topic model's tuned numbers, chosen on the training documents of four corpora (docs/topics.md)."""

# Topics are learnt from this many documents and then given to all, so time is linear beyond it.
MAX_DOCUMENTS = 20_000

# The consensus. Runs from coarse to fine let neither one scale nor one start decide. Many rough runs agree
# better than a few converged ones in the same time.
N_RUNS = 48
FEWEST_CLUSTERS = 8
MOST_CLUSTERS = 128
RUN_ITERATIONS = 4
# A run moves its centres by a sample of its own, with this many documents for each cluster.
RUN_DOCUMENTS = 40
# Steps of the random walk between documents that share clusters. More blur small topics into large ones.
WALK_STEPS = 2
CONSENSUS_DIMENSIONS = 100

# The finest level of the tree, and the documents that each of its leaves should have. The lower bound
# lets a small corpus be cut into as many topics as anyone would read.
MIN_LEAVES, MAX_LEAVES = 32, 256
LEAF_SIZE = 8

# The number of trunks maximises (share of the consensus explained) − TOPIC_COST × number ** COST_POWER.
# A power below one makes further topics ever cheaper, so many distinct subjects all get one.
TOPIC_COST = 0.3
COST_POWER = 0.25
# Numbers whose merit is within about this of the best are averaged, so that a tie does not flip.
TIE = 0.003
# Ward's method is greedy, so it runs on several sets of small clusters.
N_TREES = 3
# Trunks whose centres have this cosine are one topic at our own number.
SAME_TOPIC_COSINE = 0.7
# Above that level, plain Ward (1) groups topics for being small or vague, and angle alone (0) chains them.
BROAD_POWER = 0.5

# Rounds of linear discriminant analysis that settle the topics' borders, and its ridge as a share of the
# mean variance.
BORDER_ITERATIONS = 6
SHRINKAGE = 0.1

# An outlier's best cosine with a trunk, and its projection on that trunk, are both below these shares of the
# median document's. The cosine alone marks long documents of several subjects, and the projection alone
# short ones. The projection's limit is lowered if more than MAX_OUTLIERS of the training documents would be
# marked. New documents fit less well than those, and up to four times as many of them are marked.
OUTLIER_COSINE = 0.5
OUTLIER_PROJECTION = 0.5
MAX_OUTLIERS = 0.01

# A word's score is p log(p / q), for its shares p and q of the documents in and outside the
# topic. Both are smoothed by WORD_PRIOR, so that rarity elsewhere cannot make up for rarity in the topic.
WORD_PRIOR = 0.02
# A topic shows fewer words rather than one that a smaller share of its documents have.
MIN_WORD_SHARE = 0.01
# A topic's first words go by the further documents that each reaches, times log(p / q) to this power.
NAME_LIFT_POWER = 0.75
# A phrase is shown in place of a word if this share of the topic's documents with the word have the phrase.
PHRASE_SHARE = 0.6
