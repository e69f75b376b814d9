"""The folder learner's constants. docs/internals/folder-classifier.md has the formulas.

They were chosen on newsgroups, mailing lists and groups of senders at once, with folders of 3 to 500 messages, always
filing mail that came later than the lessons; then they were rounded.
"""

from hamwise.kernel import kinds

REVISION = 1  # raise it with any change that gives other counts or weights, so that stored models are made again

# Each kind's weight. Pairs of words have none: they gained nothing, and were three quarters of the table.
KIND_WEIGHTS = {
    kinds.WORD: 1.0,
    kinds.SUBJECT: 0.75,
    kinds.SUBJECT_PAIR: 0.75,
    kinds.LINK: 1.0,
    kinds.GRAM: 0.15,  # without them, a tenth more newsgroup posts were misfiled
    kinds.ATTACHMENT: 1.0,  # a guess, as are the next two
    kinds.SIGN: 1.0,
    kinds.ALTERNATIVE: 0.3,
    kinds.SENDER: 1.0,
    kinds.ROUTE: 1.0,
    kinds.HEADER: 0.3,
    kinds.SHAPE: 1.0,
    kinds.SHAPE_PAIR: 1.0,
}

# One token. Its idf weight is its kind's weight, lowered as it is common.
RARITY = 1.0  # lessons at which it has half its idf weight: a token seen once may be chance
FLOOR = 0.2  # the part of that weight left in a folder with next to no share in it, which it still does not rule out
COUNT_SCALE = 10.0  # its plain evidence is ln(1 + this * lessons), so a folder's first lesson with it tells the most
BALANCE_LESSONS = 3.0  # added to a folder's size, so that one of three messages does not own every word in them

# One message. Added to its idf weights and to its sender's tokens, so that a few words are never conclusive.
LENGTH_OFFSET = 15.0
SENDER_OFFSET = 5.0

# One lesson.
TEACHING_SLOPES = (0.3, 20.0, 0.0)  # plain, weighted, sender; fixed, as the calibration is fitted after the weights
MARGIN = 2.0  # by which its folder must lead before it stops being a surprise, so that near misses teach too
LEAST_ERROR = 0.05  # leaving out smaller ones cost no accuracy, and many lessons then need no second look

# Calibration: the slopes that hold until held-out lessons say otherwise, and how far off each may well be.
EXPECTED_SLOPES = (1.5, 25.0, 0.5)
SLOPE_DEVIATIONS = (1.5, 8.0, 1.0)
LEAST_SLOPES = (0.0, 2.0, -5.0)  # a correction works through the weights, so they must always count
MISFILED = 0.0005  # a lesson whose folder is given less of a chance is more likely misfiled than a surprise
LOGIT_SHRINK = 1.8  # log-odds above this are worth less and less: on later posts, 5 was right as often as 2.8 should be
FEW_LESSONS = 20  # in all folders, at which log-odds count half: with a dozen, a third of sure answers were wrong

SURE = 0.95  # the probability from which a message is filed: high, as misfiled mail is hard to find
CORRECTED = 0.985  # what a correction is raised to, which leaves room for its near copies

# The model is fitted afresh when the lessons, or one folder's, have changed by this share.
GROWTH_BETWEEN_FITS = 0.25  # all fits together then cost five times the last one
LEAST_CHANGE = 5  # lessons that one folder must change by besides, or small ones would cause a fit at every lesson
LEAST_SHARE_CHANGED = 0.01  # of all lessons, likewise
