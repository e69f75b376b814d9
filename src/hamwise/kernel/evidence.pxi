# The per-token arithmetic of `classifiers/spam/scoring.py`, which says what it means and combines the sums.
# Tokens go through it a block at a time, in single precision and without branches, so that the compiler can work on
# several at once. The sums are exact, so the order of the tokens does not matter: a store does not keep it.

cdef enum:
    GROUPS = 3
    BLOCK = 128

cdef enum:  # a slot's counts
    HAM, SPAM, HAM_WEIGHT, SPAM_WEIGHT

cdef struct Recipe:
    float[KINDS] kind_weight
    int[KINDS] group
    float plain_smoothing
    float weighted_smoothing
    float ham_factor

cdef struct Totals:
    double net, gross, plain_net, plain_gross, length, length_in_ham, length_in_spam, length_in_both

cdef union Number:
    float value
    int bits


cdef inline float logarithm(float value) noexcept nogil:
    """Good to 7 digits. Unlike the C library's, it can be vectorised, and is the same on every host."""
    cdef Number number
    number.value = value
    cdef int exponent = (number.bits - 0x3F3504F3) >> 23  # leaves a mantissa between 1/sqrt(2) and sqrt(2)
    number.bits -= exponent * (1 << 23)
    cdef float one = 1, t = (number.value - one) / (number.value + one), square = t * t
    cdef float series = one + square * (<float>(1. / 3) + square * (<float>(1. / 5) + square * <float>(1. / 7)))
    return (t + t) * series + exponent * <float>0.6931471805599453


cdef inline float log_ratio(float ham, float spam, float spam_share, float smoothing) noexcept nogil:
    """Each class's count over what chance would give it, as far as the token is one-sided."""
    cdef float one = 1, by_chance = (ham + spam) * spam_share
    cdef float in_spam = spam * (one - spam_share), in_ham = ham * spam_share
    cdef float lean = (in_spam - in_ham) / (in_spam + in_ham + <float>1e-20)  # from -1 to 1
    return lean * lean * logarithm(
        (spam + smoothing) * (ham + spam - by_chance + smoothing) / ((ham + smoothing) * (by_chance + smoothing)))


cdef inline double on_grid(double value) noexcept nogil:
    """Rounded to a multiple of 2**-30. Sums of such numbers lose no digit below 2**23."""
    return (value + 6291456.0) - 6291456.0


@cython.final
cdef class Sums:
    cdef readonly double net, gross, plain_net, plain_gross, length, length_in_ham, length_in_spam, length_in_both


cdef Sums as_sums(Totals totals):
    cdef Sums sums = Sums.__new__(Sums)
    sums.net, sums.gross = totals.net, totals.gross
    sums.plain_net, sums.plain_gross = totals.plain_net, totals.plain_gross
    sums.length, sums.length_in_ham = totals.length, totals.length_in_ham
    sums.length_in_spam, sums.length_in_both = totals.length_in_spam, totals.length_in_both
    return sums


@cython.final
cdef class Weigher:
    cdef Recipe recipe

    def __init__(self, kind_weight, group, float plain_smoothing, float weighted_smoothing, float ham_factor):
        if not all(0 <= number < GROUPS for number in group):
            raise ValueError("no such group of tokens")
        self.recipe.kind_weight, self.recipe.group = kind_weight, group
        self.recipe.plain_smoothing, self.recipe.weighted_smoothing = plain_smoothing, weighted_smoothing
        self.recipe.ham_factor = ham_factor

    def sums(self, bytes tokens not None, Table table not None, Table extra, float extra_factor, Table ignored, trial,
             float plain_share, float weighted_share, list each=None):
        cdef Recipe recipe = self.recipe
        cdef const uint8_t* source = tokens
        cdef size_t first = 0, at, size, count = len(tokens) // TOKEN_BYTES
        cdef Totals[GROUPS] totals
        cdef float[COUNTS] own
        cdef float[COUNTS][BLOCK] counts
        cdef float[BLOCK] kind_weight, plain, weighted, in_ham, in_spam
        cdef float ratio, zero = 0
        cdef int[BLOCK] group
        cdef Totals* total
        cdef Slot* slot
        cdef int kind, which
        cdef bint listing = each is not None, has_extra = extra is not None, ignoring = ignored is not None
        own[HAM], own[SPAM], own[HAM_WEIGHT], own[SPAM_WEIGHT] = trial
        memset(totals, 0, sizeof(totals))
        with nogil:
            for at in range(min(count, <size_t>BLOCK)):
                table.fetch(read_token(source + at * TOKEN_BYTES))
            while first < count:
                size = min(count - first, <size_t>BLOCK)
                for at in range(size):
                    slot = table.find(read_token(source + (first + at) * TOKEN_BYTES))
                    for which in range(COUNTS):
                        counts[which][at] = <float>slot.counts[which]
                    kind = source[(first + at) * TOKEN_BYTES] % KINDS
                    kind_weight[at], group[at] = recipe.kind_weight[kind], recipe.group[kind]
                for at in range(size if has_extra else 0):
                    slot = extra.find_in(source, first + at, count)
                    for which in range(COUNTS):
                        counts[which][at] += <float>slot.counts[which] * extra_factor
                for at in range(size if ignoring else 0):
                    if ignored.find(read_token(source + (first + at) * TOKEN_BYTES)).token:
                        kind_weight[at] = 0
                for at in range(size):
                    for which in range(COUNTS):
                        counts[which][at] = max(counts[which][at] + own[which], zero)
                    ratio = log_ratio(counts[HAM][at], counts[SPAM][at], plain_share, recipe.plain_smoothing)
                    plain[at] = kind_weight[at] * min(ratio, ratio * recipe.ham_factor)
                    ratio = log_ratio(
                        counts[HAM_WEIGHT][at], counts[SPAM_WEIGHT][at], weighted_share, recipe.weighted_smoothing)
                    weighted[at] = kind_weight[at] * min(ratio, ratio * recipe.ham_factor)
                    in_ham[at] = kind_weight[at] * (counts[HAM][at] > zero)
                    in_spam[at] = kind_weight[at] * (counts[SPAM][at] > zero)
                for at in range(size):
                    if first + BLOCK + at < count:  # here, the wait for memory is hidden behind the additions
                        table.fetch(read_token(source + (first + BLOCK + at) * TOKEN_BYTES))
                    total = &totals[group[at]]
                    total.net += on_grid(weighted[at])
                    total.gross += fabs(on_grid(weighted[at]))
                    total.plain_net += on_grid(plain[at])
                    total.plain_gross += fabs(on_grid(plain[at]))
                    total.length += kind_weight[at]
                    total.length_in_ham += in_ham[at]
                    total.length_in_spam += in_spam[at]
                    total.length_in_both += min(in_ham[at], in_spam[at])
                if listing:
                    with gil:
                        for at in range(size):
                            each.append((group[at], on_grid(weighted[at])))
                first += size
        return [as_sums(totals[which]) for which in range(GROUPS)]
