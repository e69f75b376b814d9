# The per-token arithmetic of `bayes.scoring`, which says what it means and combines the sums.

cdef enum:
    GROUPS = 3

cdef struct Recipe:
    double[KINDS] say
    int[KINDS] group
    double[2] smoothing  # for the plain counts, then the weighted ones
    double[2] sharpness
    double[2] balance  # what one spam count is worth in ham counts
    double commonness
    double[COUNTS] own  # added to every token's counts: the message's own lesson, taken out or tried out
    double extra_factor


cdef inline double log_ratio(double ham, double spam, double balance, double smoothing, double sharpness) noexcept nogil:
    cdef double count = ham + spam
    if count <= 0:
        return 0
    cdef double share = spam * balance / (spam * balance + ham)
    cdef double lean = (2 * share - 1) * (2 * share - 1)
    return (1 - sharpness + sharpness * lean) * log((smoothing + count * share) / (smoothing + count * (1 - share)))


cdef class Weigher:
    cdef Recipe recipe

    def __init__(self, say, group, smoothing, sharpness):
        if not all(0 <= number < GROUPS for number in group):
            raise ValueError("no such group of tokens")
        self.recipe.say, self.recipe.group = say, group
        self.recipe.smoothing, self.recipe.sharpness = smoothing, sharpness

    def sums(self, bytes tokens not None, Table table not None, Table extra, double extra_factor, tuple own,
             tuple balance, double commonness, int wanted, list each=None):
        cdef Recipe recipe = self.recipe
        recipe.extra_factor, recipe.commonness = extra_factor, commonness
        recipe.own[0], recipe.own[1], recipe.own[2], recipe.own[3] = own
        recipe.balance[0], recipe.balance[1] = balance
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef double[GROUPS * 3] totals = [0, 0, 0, 0, 0, 0, 0, 0, 0]
        cdef double[COUNTS] counts
        cdef double[2] ratios
        cdef double say
        cdef double* total
        cdef Slot* slot
        cdef int kind, which
        cdef bint listing = each is not None, has_extra = extra is not None
        with nogil:
            for at in range(count):
                slot = table.find_in(source, at, count)
                for which in range(COUNTS):
                    counts[which] = slot.counts[which] + recipe.own[which]
                if has_extra:
                    slot = extra.find_in(source, at, count)
                    for which in range(COUNTS):
                        counts[which] += slot.counts[which] * recipe.extra_factor
                kind = source[at * TOKEN_BYTES] % KINDS
                total = &totals[recipe.group[kind] * 3]
                total[2] += recipe.say[kind]
                say = recipe.say[kind] / (1 + recipe.commonness * (counts[0] + counts[1]))
                for which in range(2):
                    ratios[which] = 0 if not wanted >> which & 1 else say * log_ratio(
                        counts[2 * which], counts[2 * which + 1],
                        recipe.balance[which], recipe.smoothing[which], recipe.sharpness[which])
                    total[which] += ratios[which]
                if listing:
                    with gil:
                        each.append((recipe.group[kind], ratios[0], ratios[1]))
        return [(totals[3 * which], totals[3 * which + 1], totals[3 * which + 2]) for which in range(GROUPS)]
