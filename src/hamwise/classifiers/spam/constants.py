"""The spam classifier's constants. docs/internals/spam-classifier.md has the formulas, and docs/figures/accuracy.md the
conditions named here.

Figures are from the ablation, over six corpora. Changing any value makes stored models be rebuilt.
"""

from hamwise.kernel import kinds

REVISION = 3  # raise it when scores or the summary change in a way that no value here shows

SPAM_CUTOFF = 0.99  # losing good mail is taken to be a hundred times worse than leaving spam
HAM_CUTOFF = 0.2  # unsure mail stays in sight, so this only trades needless doubt against spam that passes as ham

CONTENT, HEADER, ALTERNATIVE = range(3)  # the last is text that a mail client does not show

# Each kind's weight in the score, and the group that it is summed in. Kinds that repeat others get less.
# A group's length is the sum of its tokens' kind weights.
KIND_WEIGHTS = {
    kinds.WORD: (1.0, CONTENT),
    kinds.PAIR: (0.5, CONTENT),
    kinds.SUBJECT: (1.0, CONTENT),  # on top of its weight as words
    kinds.SUBJECT_PAIR: (1.0, CONTENT),
    kinds.LINK: (1.0, CONTENT),
    kinds.GRAM: (0.17, CONTENT),  # a word and its space make about six
    kinds.ATTACHMENT: (1.0, CONTENT),  # a guess: the corpora have few attachments
    kinds.SIGN: (3.0, CONTENT),  # a guess: one token stands for a whole trick
    kinds.SENDER: (1.0, HEADER),
    kinds.ROUTE: (1.0, HEADER),
    kinds.HEADER: (0.3, HEADER),
    kinds.SHAPE: (1.0, HEADER),
    kinds.SHAPE_PAIR: (1.0, HEADER),
    kinds.ALTERNATIVE: (0.3, ALTERNATIVE),  # a guess: it mostly repeats the HTML
}

# One token.
PLAIN_SMOOTHING = 0.05  # lessons added to each class; few, so that a token seen once or twice already tells
WEIGHTED_SMOOTHING = 0.8  # more, as one surprising lesson may be a wrong label
SHARP = True  # a token keeps its ratio only as far as it is one-sided, or many common ones would outvote the rare
HAM_FACTOR = 1.3  # on ratios that point to ham: spam shares little with one's own mail by chance

# One message. Its header is summed apart, or a mailing list's many fields would outvote a short spam sent through it.
HEADER_SHARE = 0.6  # below 1, as ham and spam often come by the same route
USUAL_CONTENT, USUAL_HEADER = 300.0, 150.0  # lengths; these only set the scale
LENGTH_OFFSET = 15.0  # added to a group's length, so that two or three words are never conclusive
PLAIN_LENGTH_POWER = 1.4  # above 1, it leans on the plain counts for short texts, where weights are noisy
CONTRADICTION = 2.0  # strong clues on both sides make a message less certain than weak ones do
PLAIN_SHARE = 0.7  # weights come mostly from the few surprising lessons; plain counts keep what the rest agree on
PLAIN_SHARE_AT_FIRST = 7.0  # more, until the smaller class has enough lessons for their weights to have settled
FEW_LESSONS = 25  # at which half of that is left: a class's weights have begun to settle

# One lesson.
SURPRISE_SLOPE = 2.0  # gentler than the calibration's, so that weights change smoothly
MARGIN = 1.5  # log-odds on the right side at which a lesson still weighs half, so that near misses teach too
USUAL_NOISE = 0.01  # with this share of labels seeming wrong, a lesson that the rest cannot place counts half
USUAL_LOG_ODDS = 3.0  # log-odds that the plain counts are expected to give a usual lesson; only a prior
SAMPLE_RUNS, RUN_LENGTH = 30, 50  # lessons enough to tell 3% of wrong labels from 2%
GROWTH_BETWEEN_FITS = 1.25  # all fits together then cost five times the last one

# Calibration. A few lessons make too few mistakes to fit a curve to, so it starts from what their numbers suggest.
FIRST_SLOPE = 1.15  # with one lesson a class; it keeps to the cautious end of the ranges below
SLOPE_PER_DECADE = 0.5  # of either class's lessons; the best slopes were 2 to 4 with 20 a class, and 4 to 7 with 1,000
HANDFUL_OF_HAM = 2  # halves the slope; without it, 1 ham beside 500 spam lost a third of the ham
SLOPE_PRECISION = 100.0  # a prior within a tenth: near copies among the lessons make a free slope erratic
BOUNDARY_BY_IMBALANCE = 0.65  # for each e-fold: raw scores drift towards the larger class. At 0.7, thin50 lost more ham
BOUNDARY_PRECISION = 0.2  # a prior within about 2 in log-odds
SPAM_ODDS = 0.43  # of new mail, whatever the folders hold; the corpora have 0.17 to 0.46
FAINT_SPAM, FAINT_SPAM_SCORE = 0.1, 6.4  # this share of the spam scores at most this, a little above the cut-off
FARTHEST_MOVE = 4.5  # of the cut-off to that edge. The corpora need 4.3; near copies would take it past their own kind
FULL_LENGTH = 30.0  # about ten words, or the least header that a server leaves; with less, a positive intercept fades

# Mail unlike the lessons.
ODD_SHARE = 0.15  # of a class's own lessons, which are doubted too: the price in spam caught
LEAST_COVERAGE = 0.25  # expected even of a class whose few lessons share nothing
MOST_COVERAGE = 0.85  # expected of spam. The corpora reach 0.81; near copies reach 1, and a new sender then escapes
COVERAGE_POWER = 2.0  # at 1, one corpus's model still junks over 1% of another's ham
UNSURE_SCORE = 1.3  # doubt stops here, just inside the ham cut-off; going on to 0 spoils the ranking

# Corrections.
SAFELY_RIGHT = 7.0  # log-odds; leaves room for stricter cut-offs, and for later lessons
CHANGED_IN_A_COPY = 40  # tokens: a new Message-ID, a greeting and a word or two of the subject
CHANGED_SHARE = 0.2  # at most, or a short text would be left with no clues
HEAVIEST_LESSON = 256  # in whole lessons; ends the search where no weight would do
PERSONAL_FACTOR = 3.0  # shared lessons that one of the user's own is worth, as it is about their very mail
