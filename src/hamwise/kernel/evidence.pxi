# The per-token arithmetic of `bayes.scoring`, which says what it means and combines the sums.

cdef enum:
    GROUPS = 3
    SUMS = 4

cdef struct Recipe:
    double[KINDS] say
    int[KINDS] group
    double[2] smoothing  # for the plain counts, then the weighted ones
    double sharpness
    double rarity


cdef inline double log_ratio(double ham, double spam, double balance, double smoothing, double sharpness) noexcept nogil:
    cdef double count = ham + spam
    if count <= 0:
        return 0
    cdef double share = spam * balance / (spam * balance + ham)
    cdef double lean = (2 * share - 1) * (2 * share - 1)
    return (1 - sharpness + sharpness * lean) * log((smoothing + count * share) / (smoothing + count * (1 - share)))


cdef class Weigher:
    cdef Recipe recipe

    def __init__(self, say, group, smoothing, double sharpness, double rarity):
        if not all(0 <= number < GROUPS for number in group):
            raise ValueError("no such group of tokens")
        self.recipe.say, self.recipe.group, self.recipe.smoothing = say, group, smoothing
        self.recipe.sharpness, self.recipe.rarity = sharpness, rarity

    def sums(self, bytes tokens not None, Table table not None, Table extra, double extra_factor, trial,
             double plain_balance, double weighted_balance, double commonness, int wanted, list each=None):
        cdef const Recipe* recipe = &self.recipe
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef double[GROUPS * SUMS] totals
        cdef double[COUNTS] own, counts
        cdef double say, seen, plain = 0, weighted = 0
        cdef double* total
        cdef Slot* slot
        cdef int kind, which
        cdef bint listing = each is not None, has_extra = extra is not None
        own[0], own[1], own[2], own[3] = trial
        memset(totals, 0, sizeof(totals))
        with nogil:
            for at in range(count):
                slot = table.find_in(source, at, count)
                for which in range(COUNTS):
                    counts[which] = slot.counts[which] + own[which]
                if has_extra:
                    slot = extra.find_in(source, at, count)
                    for which in range(COUNTS):
                        counts[which] += slot.counts[which] * extra_factor
                kind = source[at * TOKEN_BYTES] % KINDS
                total = &totals[recipe.group[kind] * SUMS]
                total[3] += recipe.say[kind]
                seen = counts[0] + counts[1]
                plain = weighted = 0
                if seen > 0:
                    say = recipe.say[kind] / ((1 + commonness * seen) * (seen + recipe.rarity))
                    if wanted & 1:
                        plain = say * (seen + recipe.rarity) * log_ratio(
                            counts[0], counts[1], plain_balance, recipe.smoothing[0], recipe.sharpness)
                    if wanted & 2:
                        weighted = say * seen * log_ratio(
                            counts[2], counts[3], weighted_balance, recipe.smoothing[1], recipe.sharpness)
                    total[0] += plain
                    total[1] += weighted
                    total[2] += fabs(plain)
                if listing:
                    with gil:
                        each.append((recipe.group[kind], plain, weighted))
        return [(totals[at], totals[at + 1], totals[at + 2], totals[at + 3]) for at in range(0, GROUPS * SUMS, SUMS)]
