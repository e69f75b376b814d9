"""The spam classifier's constants. Changing any value makes stored models be rebuilt.

docs/internals/spam-classifier.md has the formulas, and docs/figures/accuracy.md says how the values were chosen.
"""

from hamwise.kernel import kinds

REVISION = 6  # raise it when scores or the summary change in a way that no value here shows

SPAM_CUTOFF = 0.99  # losing good mail is taken to be a hundred times worse than leaving spam
HAM_CUTOFF = 0.2  # unsure mail stays in sight, so this only trades needless doubt against spam that passes as ham

WORDS, OTHERS, ALTERNATIVE = range(3)  # the last is text that a mail client does not show

# Each kind's weight in the score, and the group that it is summed in. Kinds that repeat others get less, and so does
# the header, as ham and spam often come by the same route. A message's length is the sum of its tokens' kind weights.
KIND_WEIGHTS = {
    kinds.WORD: (1.0, WORDS),
    kinds.PAIR: (0.5, OTHERS),
    kinds.SUBJECT: (1.0, OTHERS),  # on top of its weight as words
    kinds.SUBJECT_PAIR: (1.0, OTHERS),
    kinds.LINK: (1.0, OTHERS),
    kinds.GRAM: (0.12, OTHERS),  # a word and its space make about six, and they repeat it
    kinds.ATTACHMENT: (1.0, OTHERS),  # a guess: the corpora have few attachments
    kinds.SIGN: (3.0, OTHERS),  # a guess: one token stands for a whole trick
    kinds.SENDER: (0.7, OTHERS),
    kinds.ROUTE: (0.7, OTHERS),
    kinds.HEADER: (0.2, OTHERS),
    kinds.SHAPE: (0.7, OTHERS),
    kinds.SHAPE_PAIR: (0.7, OTHERS),
    kinds.ALTERNATIVE: (0.3, ALTERNATIVE),  # a guess: it mostly repeats the HTML
}

# One token.
SMOOTHING = 0.2  # lessons added to each count, and to what chance would give it
HAM_FACTOR = 1.5  # on ratios that point to ham: spam shares little with one's own mail by chance

# One message. Each side starts with some evidence, so that two or three words are never conclusive.
PRIOR_EVIDENCE = 1.5
PRESUMPTION = 6.0  # more for ham, times its share of the lessons: a short message has had no chance to show its clues

# One lesson.
SURPRISE_SLOPE = 2.0  # gentler than the score's, so that weights change smoothly
MARGIN = 2.0  # log-odds on the right side at which a lesson still weighs half, so that near misses teach too
SHORT_LESSON = 100  # tokens; a lesson that is much longer spreads its weight thinner
BENEFIT_OF_DOUBT = 2.2  # log-odds by which the other lessons may speak against a label before it counts half
NOISY_LABELS = 0.01, 0.025  # between these shares of wrong labels, that benefit turns into as much suspicion
USUAL_LOG_ODDS = 3.0  # log-odds that the plain counts are expected to give a usual lesson; only a prior
GROWTH_BETWEEN_FITS = 1.25  # all fits together then cost five times the last one

# The balance at which a message becomes spam. It follows the held-out lessons' inner quartiles, by these shares.
BOUNDARY = 0.767
TOWARDS_HAM, TOWARDS_SPAM = 0.116, 0.56
FARTHEST_SPAM = 1.5  # a higher quartile shows only that the spam lessons are copies of each other
CLEARANCE = 1.0  # the least that it lies above the ham's quartile, however the classes overlap
LESS_BY_HAM = 0.169  # for each e-fold of good lessons, since fewer kinds of good mail are then unseen
MORE_BY_SPAM = 0.072  # for each e-fold of spam lessons, which leave more words looking like spam's
BY_SCARCITY = 5.5  # over the size of the smaller class, since the quartile of a few lessons is unsure
SLOPE = 4.5  # log-odds for each unit of balance

# Mail unlike the lessons.
UNSURE_SCORE = 1.3  # doubt stops here, just inside the ham cut-off; going on to 0 spoils the ranking
MOST_COVERAGE = 0.8  # expected of spam. Real spam stays below it; near copies reach 1, and a new sender would escape
COPY_POWER = 4  # of a message's coverage, which gives how far it counts as a copy of lessons
SHARED_WORDS = 0.35  # of a message's words that spam has, the share that ham has too if it knows the language
FEW_OF_A_KIND = 3  # good lessons of bulk mail at which half of the caution is left

# Conduct.
PRIOR_LESSONS = 20  # of each class, which the built-in rates of a trait are worth
AMPLE_SPAM = 200  # lessons; with more, conduct in full cost the ranking more than it gave
CONDUCT_FACTOR = 2.0  # above 1, as spam that copies good mail's words has a balance that must be overcome

# Corrections.
SAFELY_RIGHT = 7.0  # log-odds; leaves room for stricter cut-offs, and for later lessons
CHANGED_IN_A_COPY = 40  # tokens: a new Message-ID, a greeting and a word or two of the subject
CHANGED_SHARE = 0.2  # at most, or a short text would be left with no clues
HEAVIEST_LESSON = 1024  # in whole lessons; ends the search where no weight would do
PERSONAL_FACTOR = 3.0  # shared lessons that one of the user's own is worth, as it is about their very mail
