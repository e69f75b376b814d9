# Finding letters that stand alone, one after another. `message/text/spacing.py` decides whether they spell words.

cdef enum:
    FEWEST_SPACED = 4
    WIDEST_GAP = 12  # bytes
    REACH = 2 * WIDEST_GAP * FEWEST_SPACED


cdef inline uint8_t is_letter(uint8_t byte) noexcept nogil:
    return (<uint8_t>((byte | 32) - ord("a")) < 26) | (byte >= 128)


cdef inline uint8_t lone_letters(const uint8_t* text) noexcept nogil:
    """About how many a stride has. Without branches, so that the compiler tests many at once."""
    cdef size_t at
    cdef uint8_t count = 0
    for at in range(<size_t>STRIDE):
        count += is_letter(text[at + 1]) & (is_letter(text[at]) ^ 1) & (
            (is_letter(text[at + 2]) ^ 1) | (text[at + 1] >= 128) & (is_letter(text[at + 3]) ^ 1)
        )
    return count


cdef size_t add_spaced(const uint8_t* text, size_t at, size_t stop, size_t length, list spans) except? 0:
    """Those that begin from `at` to `stop`. Gives where the search ended."""
    cdef size_t word, start = 0, end = 0, count = 0, letters = 0
    cdef bint is_alone
    while 0 < at < length and BYTE_CLASS[text[at - 1]] == LETTER:
        at += 1
    while at < stop or count:
        while at < length and BYTE_CLASS[text[at]] != LETTER:
            at += 1
        word = at
        while at < length and BYTE_CLASS[text[at]] == LETTER:
            at += 1
        is_alone = at - word == 1 or (at - word == 2 and 0xC0 <= text[word] < 0xD6)  # as far as Armenian
        if is_alone and word > 1 and text[word - 1] == ord("'") and is_letter(text[word - 2]):  # the s of "it's"
            is_alone = count > 0
        if count and not (is_alone and word - end <= WIDEST_GAP):
            if count >= FEWEST_SPACED and 3 * letters >= 2 * count:  # the rest are digits
                spans.append((start, end))
            count = letters = 0
        if is_alone:
            start, end, count = start if count else word, at, count + 1
            letters += is_letter(text[word])
    return at


def find_spaced(bytes text not None):
    cdef const uint8_t* letters = text
    cdef size_t first = 0, done = 0, length = len(text)
    cdef uint8_t alone, before = 1
    cdef uint8_t[STRIDE + 3] last
    cdef list spans = []
    while first < length:
        if first + STRIDE + 3 <= length:
            alone = lone_letters(letters + first)
        else:
            memset(last, 0, sizeof(last))
            memcpy(last, letters + first, length - first)
            alone = lone_letters(last)
        if alone + before >= FEWEST_SPACED and done < first + STRIDE:
            done = max(done, first - min(first, <size_t>REACH))
            done = add_spaced(letters, done, min(first + STRIDE, length), length, spans)
        first, before = first + STRIDE, alone
    return spans
