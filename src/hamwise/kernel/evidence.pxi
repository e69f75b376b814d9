# The per-token arithmetic of `learner/scoring`, which says what it means and combines the sums.
# Tokens go through it a block at a time, in single precision and without branches, so that the compiler can work on
# several at once. The sums are exact, so the order of the tokens does not matter: a store does not keep it.

cdef enum:
    GROUPS = 3
    SUMS = 4
    BLOCK = 128

cdef struct Recipe:
    float[KINDS] say
    int[KINDS] group
    float[2] smoothing  # for the plain counts, then the weighted ones
    float sharpness
    float rarity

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


cdef inline float log_ratio(float ham, float spam, float balance, float smoothing, float sharpness) noexcept nogil:
    cdef float one = 1, lean = (spam * balance - ham) / (spam * balance + ham + <float>1e-20)  # from -1 to 1
    cdef float half = (ham + spam) * <float>0.5
    return (one - sharpness + sharpness * lean * lean) * logarithm(
        (smoothing + half * (one + lean)) / (smoothing + half * (one - lean)))


cdef inline double on_grid(double value) noexcept nogil:
    """Rounded to a multiple of 2**-30. Sums of such numbers lose no digit below 2**23."""
    return (value + 6291456.0) - 6291456.0


cdef class Weigher:
    cdef Recipe recipe

    def __init__(self, say, group, smoothing, float sharpness, float rarity):
        if not all(0 <= number < GROUPS for number in group):
            raise ValueError("no such group of tokens")
        self.recipe.say, self.recipe.group, self.recipe.smoothing = say, group, smoothing
        self.recipe.sharpness, self.recipe.rarity = sharpness, rarity

    def sums(self, bytes tokens not None, Table table not None, Table extra, float extra_factor, trial,
             float plain_balance, float weighted_balance, float commonness, list each=None):
        cdef Recipe recipe = self.recipe
        cdef const uint8_t* source = tokens
        cdef size_t first = 0, at, size, count = len(tokens) // TOKEN_BYTES
        cdef double[GROUPS * SUMS] totals
        cdef float[COUNTS] own
        cdef float[COUNTS][BLOCK] counts
        cdef float[BLOCK] say, plain, weighted
        cdef float seen, common_say, one = 1, zero = 0
        cdef int[BLOCK] group
        cdef double* total
        cdef Slot* slot
        cdef int kind, which
        cdef bint listing = each is not None, has_extra = extra is not None
        own[0], own[1], own[2], own[3] = trial
        memset(totals, 0, sizeof(totals))
        with nogil:
            while first < count:
                size = min(count - first, <size_t>BLOCK)
                for at in range(size):
                    slot = table.find_in(source, first + at, count)
                    for which in range(COUNTS):
                        counts[which][at] = <float>slot.counts[which]
                    kind = source[(first + at) * TOKEN_BYTES] % KINDS
                    say[at], group[at] = recipe.say[kind], recipe.group[kind]
                for at in range(size if has_extra else 0):
                    slot = extra.find_in(source, first + at, count)
                    for which in range(COUNTS):
                        counts[which][at] += <float>slot.counts[which] * extra_factor
                for at in range(size):
                    for which in range(COUNTS):
                        counts[which][at] = max(counts[which][at] + own[which], zero)
                    seen = counts[0][at] + counts[1][at]
                    common_say = say[at] / (one + commonness * seen)
                    plain[at] = common_say * log_ratio(
                        counts[0][at], counts[1][at], plain_balance, recipe.smoothing[0], recipe.sharpness)
                    weighted[at] = common_say * seen / (seen + recipe.rarity) * log_ratio(
                        counts[2][at], counts[3][at], weighted_balance, recipe.smoothing[1], recipe.sharpness)
                for at in range(size):
                    total = &totals[group[at] * SUMS]
                    total[0] += on_grid(plain[at])
                    total[1] += on_grid(weighted[at])
                    total[2] += fabs(on_grid(plain[at]))
                    total[3] += say[at]
                if listing:
                    with gil:
                        for at in range(size):
                            each.append((group[at], on_grid(plain[at]), on_grid(weighted[at])))
                first += size
        return [(totals[at], totals[at + 1], totals[at + 2], totals[at + 3]) for at in range(0, GROUPS * SUMS, SUMS)]
