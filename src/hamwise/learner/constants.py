"""The default learner's constants. docs/learner.md has the formulas, and what happens without each of them."""

from hamwise.kernel import kinds

REVISION = 1  # raise it when scores or the summary change in a way that no value here shows: models are then rebuilt

CONTENT, ENVELOPE, PASSED_OVER = range(3)

# A token's say in the score, and the group that it is summed in. Kinds that repeat what others say get less.
SAY = {
    kinds.WORD: (1.0, CONTENT),
    kinds.PAIR: (0.4, CONTENT),
    kinds.SUBJECT: (1.5, CONTENT),
    kinds.SUBJECT_PAIR: (1.5, CONTENT),
    kinds.LINK: (1.0, CONTENT),
    kinds.GRAM: (0.15, CONTENT),
    kinds.ATTACHMENT: (1.0, CONTENT),  # a guess: the corpora have few attachments
    kinds.SIGN: (3.0, CONTENT),  # a guess: one token stands for a whole trick
    kinds.SENDER: (1.0, ENVELOPE),
    kinds.ROUTE: (1.0, ENVELOPE),
    kinds.HEADER: (0.3, ENVELOPE),
    kinds.SHAPE: (1.0, ENVELOPE),
    kinds.SHAPE_PAIR: (1.0, ENVELOPE),
    kinds.ALTERNATIVE: (0.3, PASSED_OVER),  # a guess: it mostly repeats the HTML
}

# One token.
PLAIN_SMOOTHING = 0.1  # lessons added to each class
WEIGHTED_SMOOTHING = 0.6
SHARPNESS = 0.6  # the part of a token's ratio that it keeps only by being one-sided
RARITY = 0.5  # lessons at which a token has half its weighted say: one mislabel must not decide its near copies
COMMONNESS = 2.0  # a token in every lesson has a third of its say: such tokens come in correlated crowds

# One message. Its header is summed apart, or a mailing list's many fields would outvote a short spam sent through it.
ENVELOPE_SHARE = 0.5
USUAL_SAY = (300.0, 150.0)  # of a message's content and envelope; sets the scale, which calibration then fits
LEAST_SAY = 15.0  # added to a message's, so that two or three words are never conclusive
PLAIN_LENGTH_POWER = 1.4  # above 1, it leans on the plain counts for short texts, where weights are noisy
CONTRADICTION = 2.0  # strong clues on both sides make a message less certain than weak ones do
PLAIN_SHARE = 2.0
PLAIN_SHARE_AT_FIRST = 7.0  # more, while there are too few lessons for their weights to have settled
FEW_LESSONS = 50

# One lesson.
SURPRISE_BY_WEIGHTED = 2.0
SURPRISE_BY_PLAIN = 1.5
LIGHTEST_LESSON = 0.004
TRUST_BY_WEIGHTED = 2.5
TRUST_BY_PLAIN = 0.3
USUAL_NOISE = 0.01  # with this share of labels seeming wrong, a lesson that the rest cannot place counts half
GROWTH_BETWEEN_FITS = 1.25  # all fits together then cost five times the last one

# Calibration. The expected slope decides little once there are enough mistakes to fit it from.
FIRST_SLOPE = 1.6
SLOPE_PER_DECADE = 0.45  # of lessons
SPAM_PRIOR_DISCOUNT = 0.5  # people teach all of their spam but only some ham, and good mail must not pay for it

PERSONAL_FACTOR = 3.0  # shared lessons that one of the user's own is worth
