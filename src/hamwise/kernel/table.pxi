# The counts of every token, in one flat open-addressed table, and their packing into pages for the store.

cdef extern from *:
    """
    #include <sys/mman.h>
    /* Look-ups land all over the table, so huge pages save most of the address translation. */
    static void *map_zeroed(size_t size) {
        int flags = MAP_PRIVATE | MAP_ANON;
    #ifdef MAP_POPULATE
        if (size < 2 << 20) flags |= MAP_POPULATE;  /* too small for those, and each page would fault twice */
    #endif
        void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
        if (memory == MAP_FAILED) return NULL;
    #ifdef MADV_HUGEPAGE
        madvise(memory, size, MADV_HUGEPAGE);
    #endif
        return memory;
    }
    """
    void* map_zeroed(size_t size) nogil
    int munmap(void* memory, size_t size) nogil

cdef enum:
    COUNTS = 4  # messages in ham and spam, then their weights in ham and spam
    LOOK_AHEAD = 32  # tokens whose slots are on their way from memory
    LONGEST_NUMBER = 5
    LONGEST_ENTRY = TOKEN_BYTES + 1 + LONGEST_NUMBER * COUNTS
    SAMPLED = 256  # one token in so many is counted
    ONCE = 1
    COUNTED = 2

cdef struct Slot:
    uint64_t token
    uint32_t[COUNTS] counts


cdef inline void add_to(uint32_t* count, uint64_t amount) noexcept nogil:
    count[0] = <uint32_t>min(count[0] + amount, <uint64_t>UINT32_MAX)


cdef inline size_t write_number(uint8_t* target, uint32_t number) noexcept nogil:
    """Seven bits to a byte. Gives the length."""
    cdef size_t at = 0
    while number > 127:
        target[at] = <uint8_t>(number | 128)
        number >>= 7
        at += 1
    target[at] = number
    return at + 1


cdef inline bint read_number(const uint8_t* source, size_t* at, size_t end, uint32_t* number) noexcept nogil:
    cdef int shift = 0
    number[0] = 0
    while at[0] < end and shift <= 28:
        number[0] |= <uint32_t>(source[at[0]] & 127) << shift
        at[0] += 1
        if source[at[0] - 1] < 128:
            return True
        shift += 7
    return False


cdef inline size_t pack_entry(const Slot* slot, int shift, uint8_t* target) noexcept nogil:
    """The bits of the token that its page does not give, above two for each class: never seen, seen once, or a count
    follows. Each class that has seen it then has its weight. A token that no lesson has takes no room."""
    cdef size_t byte, at = (shift + 11) // 8
    cdef uint64_t lead = (slot.token & ((<uint64_t>1 << shift) - 1)) << 4
    cdef int spam
    for spam in range(2):
        if slot.counts[spam] == 1:
            lead |= ONCE << 2 * spam
        elif slot.counts[spam] or slot.counts[2 + spam]:
            lead |= COUNTED << 2 * spam
            at += write_number(target + at, slot.counts[spam])
        else:
            continue
        at += write_number(target + at, slot.counts[2 + spam])
    if not lead & 15:
        return 0
    for byte in range(<size_t>(shift + 11) // 8):
        target[byte] = <uint8_t>(lead >> 8 * byte)
    return at


cdef inline bint unpack_entry(const uint8_t* source, size_t* at, size_t end, uint64_t page, int shift,
                              Slot* slot) noexcept nogil:
    cdef size_t byte, width = (shift + 11) // 8
    cdef uint64_t lead = 0
    cdef int spam, seen
    if at[0] + width > end:
        return False
    for byte in range(width):
        lead |= <uint64_t>source[at[0] + byte] << 8 * byte
    at[0] += width
    for spam in range(2):
        seen = lead >> 2 * spam & 3
        slot.counts[spam], slot.counts[2 + spam] = seen, 0
        if seen == COUNTED and not read_number(source, at, end, &slot.counts[spam]):
            return False
        if seen and not read_number(source, at, end, &slot.counts[2 + spam]):
            return False
    slot.token = page << shift | lead >> 4
    return slot.token != 0 and not (lead >> 4 >> shift or slot.token >> 8 * TOKEN_BYTES)


cdef inline uint64_t pass_entry(const uint8_t* source, size_t* at, uint64_t page, int shift) noexcept nogil:
    """Its token alone, for a quarter of the work. There must be LONGEST_ENTRY bytes to read."""
    cdef size_t start = at[0], width = (shift + 11) // 8
    cdef uint64_t lead = (read_token(source + start) | <uint64_t>source[start + 5] << 40) & ((1ULL << 8 * width) - 1)
    cdef int numbers = (lead & 3) + (lead >> 2 & 3)
    at[0] += width
    while numbers and at[0] < start + LONGEST_ENTRY:
        numbers -= source[at[0]] < 128
        at[0] += 1
    return page << shift | lead >> 4


cdef int page_shift(int page_bits) except -1:
    if not 0 <= page_bits <= 28:
        raise ValueError("page_bits is out of range")
    return 8 * TOKEN_BYTES - page_bits


def pages_of(bytes tokens not None, int page_bits):
    cdef const uint8_t* source = tokens
    cdef int shift = page_shift(page_bits)
    return {read_token(source + at * TOKEN_BYTES) >> shift for at in range(len(tokens) // TOKEN_BYTES)}


def about_how_many(lessons):
    cdef bytes tokens
    cdef const uint8_t* source
    cdef size_t at
    cdef set sample = set()
    for tokens in lessons:
        source = tokens
        for at in range(<size_t>len(tokens) // TOKEN_BYTES):
            if place(read_token(source + at * TOKEN_BYTES), SAMPLED) == 0:
                sample.add(read_token(source + at * TOKEN_BYTES))
    return len(sample) * SAMPLED


@cython.final
cdef class Table:
    cdef Slot* slots
    cdef size_t capacity
    cdef size_t size
    cdef readonly size_t changes
    cdef public bint closed

    def __cinit__(self):
        self.reserve(1)

    def __dealloc__(self):
        if self.slots:
            munmap(self.slots, self.capacity * sizeof(Slot))

    def __len__(self):
        return self.size

    cpdef int reserve(self, size_t size) except -1:
        if size * 10 <= self.capacity * 7:
            return 0
        cdef size_t at, old_capacity = self.capacity, capacity = max(size * 8 // 5, self.capacity * 2) + 256
        cdef Slot* old = self.slots
        self.slots = <Slot*>checked(map_zeroed(capacity * sizeof(Slot)))
        self.capacity = capacity
        for at in range(old_capacity):
            if old[at].token:
                self.find(old[at].token)[0] = old[at]
        if old:
            munmap(old, old_capacity * sizeof(Slot))
        return 0

    cdef inline Slot* find(self, uint64_t token) noexcept nogil:
        """The token's slot, or the empty one, with counts of zero, where it would go."""
        cdef size_t at = place(token, self.capacity)
        while self.slots[at].token != token and self.slots[at].token:
            at = at + 1 if at + 1 < self.capacity else 0
        return &self.slots[at]

    cdef inline Slot* find_in(self, const uint8_t* tokens, size_t at, size_t count) noexcept nogil:
        if at + LOOK_AHEAD < count:
            self.fetch(read_token(tokens + (at + LOOK_AHEAD) * TOKEN_BYTES))
        return self.find(read_token(tokens + at * TOKEN_BYTES))

    cdef inline void fetch(self, uint64_t token) noexcept nogil:
        cdef const char* slot = <const char*>&self.slots[place(token, self.capacity)]
        prefetch(slot)
        prefetch(slot + 2 * sizeof(Slot) - 1)

    cdef inline Slot* claim(self, Slot* slot, uint64_t token) noexcept nogil:
        self.size += not slot.token
        slot.token = token
        return slot

    def add(self, bytes tokens not None, bint spam, uint32_t messages, uint32_t weight):
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef Slot* slot
        cdef bint closed = self.closed
        self.reserve(self.size + count * (not closed))
        self.changes += 1
        with nogil:
            for at in range(count):
                slot = self.find_in(source, at, count)
                if not closed or slot.token:
                    self.claim(slot, read_token(source + at * TOKEN_BYTES))
                    add_to(&slot.counts[spam], messages)
                    add_to(&slot.counts[2 + spam], weight)

    def subtract(self, bytes tokens not None, bint spam, uint32_t messages, uint32_t weight):
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef uint32_t* counts
        self.changes += 1
        with nogil:
            for at in range(count):
                counts = self.find_in(source, at, count).counts
                counts[spam] -= min(counts[spam], messages)
                counts[2 + spam] -= min(counts[2 + spam], weight)

    def part(self, bytes tokens not None):
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef Table part = Table()
        cdef Slot* slot
        part.reserve(count)
        part.closed = True
        for at in range(count):
            slot = self.find_in(source, at, count)
            if slot.token:
                part.claim(part.find(slot.token), slot.token)[0] = slot[0]
        return part

    def counts(self, bytes tokens not None):
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef uint32_t* counts
        found = []
        for at in range(count):
            counts = self.find_in(source, at, count).counts
            found.append((counts[0], counts[1], counts[2], counts[3]))
        return found

    def tokens_of_kind(self, uint64_t kind):
        cdef bytearray found = bytearray()
        cdef uint8_t[TOKEN_BYTES] token
        cdef size_t at
        for at in range(self.capacity):
            if self.slots[at].token and self.slots[at].token % KINDS == kind:
                write_token(token, self.slots[at].token)
                found += token[:TOKEN_BYTES]
        return bytes(found)

    def dump(self, int page_bits):
        cdef int shift = page_shift(page_bits)
        cdef size_t at, page, count = <size_t>1 << page_bits
        cdef uint8_t[LONGEST_ENTRY] scratch
        cdef uint8_t** ends = <uint8_t**>checked(calloc(count, sizeof(uint8_t*)))
        cdef size_t* lengths = <size_t*>ends  # each length gives way to the page's write position
        cdef bytes packed
        pages = []
        try:
            for at in range(self.capacity):
                if self.slots[at].token:
                    lengths[self.slots[at].token >> shift] += pack_entry(&self.slots[at], shift, scratch)
            for page in range(count):
                packed = PyBytes_FromStringAndSize(NULL, lengths[page])
                pages.append(packed)
                ends[page] = packed
            for at in range(self.capacity):
                if self.slots[at].token:
                    page = self.slots[at].token >> shift
                    ends[page] += pack_entry(&self.slots[at], shift, ends[page])
            return pages
        finally:
            free(ends)

    def load(self, dict pages not None, int page_bits):
        cdef int which, shift = page_shift(page_bits)
        cdef bytes packed
        cdef const uint8_t* source
        cdef size_t at, after, length, count, number
        cdef uint64_t page
        cdef Slot[64] entries
        cdef Slot* slot
        for page, packed in pages.items():
            source, at, length = packed, 0, len(packed)
            while at < length:
                self.reserve(self.size + 64)
                count = 0
                while at < length and count < 64:
                    after = at
                    if self.closed and at + LONGEST_ENTRY <= length:
                        if not self.find(pass_entry(source, &after, page, shift)).token:
                            at = after
                            continue
                    if not unpack_entry(source, &at, length, page, shift, &entries[count]):
                        raise ValueError("a page of counts is damaged")
                    self.fetch(entries[count].token)
                    count += 1
                for number in range(count):
                    slot = self.find(entries[number].token)
                    if not self.closed or slot.token:
                        self.claim(slot, entries[number].token)
                        for which in range(COUNTS):
                            add_to(&slot.counts[which], entries[number].counts[which])

    def pick(self, bytes tokens not None, bytes pages not None, bytes bounds not None):
        """Load the counts of these tokens alone, from all the pages of a dump, joined."""
        cdef const uint8_t* source = tokens
        cdef const uint8_t* packed = pages
        cdef const char* edges = bounds
        cdef size_t number, at, count = len(tokens) // TOKEN_BYTES, length = len(pages)
        cdef uint32_t[2] edge
        cdef uint64_t token
        cdef Slot entry
        cdef int page_bits = (len(bounds) // 4 - 1).bit_length() - 1
        cdef int shift = page_shift(page_bits)
        if len(bounds) != 4 * ((1 << page_bits) + 1):
            raise ValueError("the bounds are not those of a dump")
        for number in range(count):
            token = read_token(source + number * TOKEN_BYTES)
            memcpy(edge, edges + 4 * (token >> shift), sizeof(edge))
            at = edge[0]
            while at < edge[1]:
                if edge[1] > length or not unpack_entry(packed, &at, edge[1], token >> shift, shift, &entry):
                    raise ValueError("a page of counts is damaged")
                if entry.token == token:
                    self.reserve(self.size + 1)
                    self.claim(self.find(token), token)[0] = entry
                    break
