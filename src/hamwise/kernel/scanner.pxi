# Text to tokens. The text is UTF-8 that `reading.letters` has made plain, so every non-ASCII character is a letter.
# Any change to what comes out is a change of the store's format.

cdef enum:
    SPACE, MARK, JOINER, LETTER

cdef enum:
    QUEUE = 128
    GRAM_LENGTH = 4
    LONGEST_LINK = 200
    LONGEST_MARKS = 3  # a longer run of one mark counts as this many

cdef uint64_t PRIME = 0x100000001B3  # FNV-1a's

cdef uint8_t[256] BYTE_CLASS
cdef uint8_t[256] LOWER
for _code in range(256):
    _char = chr(_code)
    LOWER[_code] = ord(_char.lower()) if _code < 128 else _code
    BYTE_CLASS[_code] = (
        LETTER if _code >= 128 or _char.isalnum() else JOINER if _char in "'-._@" else
        MARK if 32 < _code < 127 else SPACE
    )


cdef struct Field:
    const uint8_t* text
    size_t length
    uint64_t seed
    int kind
    int cut

cdef struct Span:
    uint32_t field
    uint32_t start
    uint32_t end

cdef struct Scan:
    uint64_t* seen
    size_t capacity
    uint8_t* tokens
    Span* spans  # NULL unless the caller wants to read the tokens
    size_t count
    size_t most
    uint32_t field
    uint64_t[QUEUE] queue
    Span[QUEUE] queued_spans
    size_t waiting


cdef inline uint64_t hash_bytes(uint64_t state, const uint8_t* text, size_t length) noexcept nogil:
    cdef size_t at
    for at in range(length):
        state = (state ^ LOWER[text[at]]) * PRIME
    return state


cdef void sift(Scan* scan) noexcept nogil:
    """Keep those of the waiting tokens that are new. Apart from the cutting, several are looked up at once."""
    cdef uint64_t* seen = scan.seen
    cdef uint8_t* tokens = scan.tokens
    cdef Span* spans = scan.spans
    cdef size_t at, slot, count = scan.count, most = scan.most, capacity = scan.capacity, waiting = scan.waiting
    cdef size_t[QUEUE] slots
    cdef uint64_t token
    cdef bint is_new
    for at in range(waiting):
        slots[at] = place(scan.queue[at], capacity)
        prefetch(seen + slots[at])
    for at in range(waiting):
        token, slot = scan.queue[at], slots[at]
        # Whether a token is new is a toss-up, so that is no branch; a collision is rare.
        while min(seen[slot], seen[slot] ^ token):
            slot = slot + 1 if slot + 1 < capacity else 0
        if count == most:
            break
        is_new, seen[slot] = seen[slot] == 0, token
        write_token(tokens + count * TOKEN_BYTES, token)
        if spans:
            spans[count] = scan.queued_spans[at]
        count += is_new
    scan.count, scan.waiting = count, 0


cdef inline void emit(Scan* scan, uint64_t state, int kind, size_t start, size_t end) noexcept nogil:
    scan.queue[scan.waiting] = (mix(state) >> 28 << 4 | kind) or 1 << 4  # zero marks an empty slot
    if scan.spans:
        scan.queued_spans[scan.waiting] = Span(scan.field, start, end)
    scan.waiting += 1
    if scan.waiting == QUEUE:
        sift(scan)


cdef inline bint is_unspaced(const uint8_t* text, size_t at, size_t length) noexcept nogil:
    """Whether a three-byte letter of a script that is written without spaces begins here."""
    if text[at] & 0xF0 != 0xE0 or at + 3 > length:
        return False
    cdef uint32_t code = (text[at] & 15) << 12 | (text[at + 1] & 63) << 6 | text[at + 2] & 63
    return (0x0E00 <= code < 0x10A0  # Thai, Lao, Tibetan, Myanmar
            or 0x1780 <= code < 0x1800  # Khmer
            or 0x2E80 <= code < 0xA4D0  # Han, kana, Yi
            or 0xAC00 <= code < 0xD7B0)  # Hangul, whose particles attach to the word


cdef inline size_t read_piece(const uint8_t* text, size_t at, size_t length, uint64_t* state) noexcept nogil:
    """Hash a run of letters into `state`, and give its end."""
    cdef uint64_t value = state[0]
    while at < length and BYTE_CLASS[text[at]] == LETTER and not (text[at] >= 0xE0 and is_unspaced(text, at, length)):
        value = (value ^ LOWER[text[at]]) * PRIME
        at += 1
    state[0] = value
    return at


cdef inline bint is_number(const uint8_t* text, size_t at, size_t end) noexcept nogil:
    while at < end and ord("0") <= text[at] <= ord("9"):
        at += 1
    return at == end


cdef void scan_words(Scan* scan, const Field* field) noexcept nogil:
    cdef const uint8_t* text = field.text
    cdef size_t at = 0, start, piece, previous_start = 0, length = field.length
    cdef uint64_t state, previous = 0
    cdef int cut = field.cut, kind = field.kind
    cdef bint unspaced, previous_unspaced = False
    if cut & UNDATED:
        while length and text[length - 1] != ord(";"):
            length -= 1
        length = length or field.length
    while at < length:
        if BYTE_CLASS[text[at]] == SPACE or BYTE_CLASS[text[at]] != LETTER and not cut & MARKS:
            at += 1
            continue
        start, state = at, field.seed
        unspaced = is_unspaced(text, at, length)
        if unspaced:
            at += 3
            state = hash_bytes(state, text + start, 3)
            emit(scan, state, kind, start, at)
        elif BYTE_CLASS[text[at]] != LETTER:
            while at < length and text[at] == text[start]:
                at += 1
            state = hash_bytes(state, text + start, min(at - start, <size_t>LONGEST_MARKS))
            emit(scan, state, kind + 1, start, min(at, start + LONGEST_MARKS))
        else:
            while True:
                piece = at
                at = read_piece(text, at, length, &state)
                if cut & PIECES and not (cut & UNNUMBERED and is_number(text, piece, at)):
                    emit(scan, hash_bytes(field.seed, text + piece, at - piece), kind, piece, at)
                if not (at + 1 < length and BYTE_CLASS[text[at]] == JOINER and BYTE_CLASS[text[at + 1]] == LETTER
                        and not is_unspaced(text, at + 1, length)):
                    break
                state = hash_bytes(state, text + at, 1)
                at += 1
            if cut & WORDS and not (cut & UNNUMBERED and is_number(text, start, at)):
                emit(scan, state, kind, start, at)
        if unspaced and previous_unspaced and previous_start + 3 == start:
            # Two characters are the nearest thing to a word where no spaces are written.
            emit(scan, hash_bytes(previous, text + start, 3), kind, previous_start, at)
        elif previous and cut & PAIRS:
            emit(scan, mix(previous) + state, kind + 1, previous_start, at)
        previous, previous_start, previous_unspaced = state, start, unspaced


cdef void scan_grams(Scan* scan, const Field* field) noexcept nogil:
    """Every run of four characters."""
    cdef size_t start, end, characters = 0
    cdef size_t[GRAM_LENGTH] starts = [0, 0, 0, 0]
    for end in range(1, field.length + 1):
        if end < field.length and field.text[end] & 0xC0 == 0x80:
            continue  # inside a character
        characters += 1
        start, starts[characters % GRAM_LENGTH] = starts[characters % GRAM_LENGTH], end
        if characters >= GRAM_LENGTH:
            emit(scan, hash_bytes(field.seed, field.text + start, end - start), field.kind, start, end)


cdef inline bint next_link(const uint8_t* text, size_t length, size_t most, size_t* start, size_t* end) noexcept nogil:
    """The one test for a URL: what follows the next :// from `start`, up to `most` bytes of it."""
    cdef const uint8_t* colon
    cdef size_t at = start[0]
    while at + 3 < length:
        colon = <const uint8_t*>memchr(text + at, ord(":"), length - at - 3)
        if not colon:
            break
        at = colon - text + 1
        if text[at] == ord("/") and text[at + 1] == ord("/"):
            start[0] = at = at + 2
            length = min(length, at + most)
            while at < length and text[at] > 32 and text[at] not in b"<>\"'":
                at += 1
            end[0] = at
            return True
    return False


def find_links(bytes text not None, tuple having=(), size_t longest_host=SIZE_MAX):
    cdef const uint8_t* letters = text
    cdef size_t at, start = 0, end = 0, length = len(text)
    cdef bytes mark
    cdef bint wanted
    cdef list spans = [], present = None
    while next_link(letters, length, length, &start, &end):
        if present is None:  # one long search is quicker than many short ones
            present = [mark for mark in having if search(letters + start, length - start, mark, len(mark)) >= 0]
        at = start
        while at < end and letters[at] not in b"/?#\\":
            at += 1
        wanted = not having or at - start > longest_host
        for mark in present:
            wanted = wanted or search(letters + start, end - start, mark, len(mark)) >= 0
        if wanted:
            spans.append((start, end))
        start = end
    return spans


cdef void scan_links(Scan* scan, const Field* field) noexcept nogil:
    """Each link's host as one token, then its pieces."""
    cdef const uint8_t* text = field.text
    cdef size_t at = 0, end = 0, host, host_end
    cdef uint64_t state
    while next_link(text, field.length, LONGEST_LINK, &at, &end):
        host = host_end = at
        while host_end < end and text[host_end] not in b"/?#\\":
            host_end += 1
            host = host_end if text[host_end - 1] == ord("@") else host
        while host_end > host and BYTE_CLASS[text[host_end - 1]] != LETTER:
            host_end -= 1
        if host < host_end:
            emit(scan, hash_bytes(field.seed, text + host, host_end - host), field.kind, host, host_end)
        while at < end:
            state, host = field.seed, at
            at = read_piece(text, at, end, &state)
            if at > host:
                emit(scan, state, field.kind, host, at)
            at += 3 if at < end and is_unspaced(text, at, end) else 1


cdef bytes run_scan(list fields, list spans):
    cdef Scan scan
    memset(&scan, 0, sizeof(scan))
    cdef size_t number, count = len(fields)
    cdef Field* parsed = <Field*>checked(malloc((count + 1) * sizeof(Field)))
    cdef bytes name, text
    cdef int kind, cut
    fields = fields.copy()  # the texts must outlive the GIL's release
    try:
        for number in range(count):
            kind, cut, name, text = fields[number]
            if not 0 <= kind < KINDS - 1:
                raise ValueError(f"no such kind of token: {kind}")
            parsed[number] = Field(text, len(text), mix(hash_bytes(kind + 1, name, len(name))), kind, cut)
            # Text has under one distinct token a byte; a field built to have more loses the excess.
            scan.most += 0 if not cut else len(text) // 4 + 4 if cut & LINKS else len(text) + 4
        scan.capacity = scan.most + scan.most // 4 + 1
        scan.seen = <uint64_t*>checked(calloc(scan.capacity, sizeof(uint64_t)))
        scan.tokens = <uint8_t*>checked(malloc(scan.most * TOKEN_BYTES + 1))
        if spans is not None:
            scan.spans = <Span*>checked(malloc(scan.most * sizeof(Span) + 1))
        with nogil:
            for number in range(count):
                scan.field = number
                if parsed[number].cut & WHOLE:
                    emit(&scan, hash_bytes(parsed[number].seed, parsed[number].text, parsed[number].length),
                         parsed[number].kind, 0, parsed[number].length)
                elif parsed[number].cut & GRAMS:
                    scan_grams(&scan, &parsed[number])
                elif parsed[number].cut & LINKS:
                    scan_links(&scan, &parsed[number])
                elif parsed[number].cut:
                    scan_words(&scan, &parsed[number])
            sift(&scan)
        if spans is not None:
            for number in range(scan.count):
                spans.append((scan.spans[number].field, scan.spans[number].start, scan.spans[number].end))
        return PyBytes_FromStringAndSize(<char*>scan.tokens, scan.count * TOKEN_BYTES)
    finally:
        free(parsed)
        free(scan.seen)
        free(scan.tokens)
        free(scan.spans)


def scan(list fields not None):
    return run_scan(fields, None)


def scan_with_spans(list fields not None):
    spans = []
    return run_scan(fields, spans), spans


def spelled(list fields not None):
    cdef list spans = [], found = []
    cdef size_t field, start, end
    cdef int cut
    cdef bytes name, source
    fields = fields.copy()
    run_scan(fields, spans)
    cdef list prefixes = [f"{name.decode()}:" if name else "" for _, _, name, _ in fields]
    for field, start, end in spans:
        _, cut, _, source = fields[field]
        text = source[start:end].lower().decode("utf-8", "ignore")
        if cut & GRAMS:
            text = f"'{text}'"
        elif not text.isalnum():
            text = " ".join(text.split())
        found.append(<str>prefixes[field] + text)
    return found
