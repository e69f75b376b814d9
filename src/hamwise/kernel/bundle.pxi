# Many lessons' tokens in little space. This layout is part of the store's format.
#
# Each token is written once, in a dictionary in order of first appearance. A lesson is its own run of the dictionary,
# and the numbers of the earlier tokens that it has, as ascending gaps. Common tokens appear early, so gaps are small.
#
#   lessons (4 bytes) | for each: tokens so far, bytes of gaps so far (4 bytes each) | dictionary | gaps

cdef extern from *:
    int lowest_bit "__builtin_ctzll"(unsigned long long bits) nogil

cdef enum:
    NUMBER_BITS = 24  # what is left beside a token in a slot; later tokens are written each time they appear


cdef inline uint32_t read_word(const uint8_t* source) noexcept nogil:
    return source[0] | <uint32_t>source[1] << 8 | <uint32_t>source[2] << 16 | <uint32_t>source[3] << 24


cdef inline void write_word(uint8_t* target, uint32_t word) noexcept nogil:
    cdef int byte
    for byte in range(4):
        target[byte] = <uint8_t>(word >> 8 * byte)


@cython.final
@cython.internal
cdef class Packer:
    cdef uint64_t* slots  # a token above its number
    cdef uint64_t* marks  # a bit for each number that the present lesson has: reading them off sorts them
    cdef uint8_t* dictionary
    cdef uint8_t* gaps
    cdef size_t capacity, entries, gap_bytes

    def __cinit__(self, size_t tokens):
        if tokens >= 1 << 29:
            raise ValueError("too many tokens for one bundle")
        self.capacity = min(tokens, <size_t>1 << NUMBER_BITS) * 5 // 4 + 1
        self.slots = <uint64_t*>checked(map_zeroed(self.capacity * sizeof(uint64_t)))
        self.marks = <uint64_t*>checked(calloc(tokens // 64 + 1, sizeof(uint64_t)))
        self.dictionary = <uint8_t*>checked(malloc(tokens * TOKEN_BYTES + 1))
        self.gaps = <uint8_t*>checked(malloc(tokens * LONGEST_NUMBER + 1))

    def __dealloc__(self):
        if self.slots:
            munmap(self.slots, self.capacity * sizeof(uint64_t))
        free(self.marks)
        free(self.dictionary)
        free(self.gaps)

    cdef void add(self, const uint8_t* tokens, size_t count) noexcept nogil:
        cdef size_t at, slot, word, number, previous = 0, earlier = self.entries
        cdef uint64_t token, bits, mask = (<uint64_t>1 << NUMBER_BITS) - 1
        for at in range(count):
            if at + LOOK_AHEAD < count:
                prefetch(&self.slots[place(read_token(tokens + (at + LOOK_AHEAD) * TOKEN_BYTES), self.capacity)])
            token = read_token(tokens + at * TOKEN_BYTES)
            slot = place(token, self.capacity)
            while self.slots[slot] and self.slots[slot] >> NUMBER_BITS != token:
                slot = slot + 1 if slot + 1 < self.capacity else 0
            if not self.slots[slot]:
                if self.entries <= mask:
                    self.slots[slot] = token << NUMBER_BITS | self.entries
                write_token(self.dictionary + self.entries * TOKEN_BYTES, token)
                self.entries += 1
            elif (self.slots[slot] & mask) < earlier:
                self.marks[(self.slots[slot] & mask) // 64] |= <uint64_t>1 << (self.slots[slot] & 63)
        for word in range((min(earlier, mask + 1) + 63) // 64):
            bits = self.marks[word]
            if bits:
                self.marks[word] = 0
            while bits:
                number = word * 64 + lowest_bit(bits)
                self.gap_bytes += write_number(self.gaps + self.gap_bytes, number - previous)
                previous = number
                bits &= bits - 1


def pack_bundle(list lessons not None):
    cdef tuple held = tuple(lessons)  # they must outlive the GIL's release
    cdef size_t at, count = len(held)
    cdef Packer packer = Packer(sum(map(len, held)) // TOKEN_BYTES)
    cdef bytearray index = bytearray(4 + 8 * count)
    cdef uint8_t* target = index
    cdef Slice* sources = <Slice*>checked(malloc((count + 1) * sizeof(Slice)))
    try:
        for at in range(count):
            sources[at] = Slice(<bytes?>held[at], len(held[at]))
        write_word(target, count)
        with nogil:  # just once, as a fit runs beside this
            for at in range(count):
                packer.add(<const uint8_t*>sources[at].start, sources[at].length // TOKEN_BYTES)
                write_word(target + 4 + 8 * at, packer.entries)
                write_word(target + 8 + 8 * at, packer.gap_bytes)
    finally:
        free(sources)
    return b"".join((index, packer.dictionary[:packer.entries * TOKEN_BYTES], packer.gaps[:packer.gap_bytes]))


def unpack_lesson(bytes bundle not None, size_t lesson):
    cdef const uint8_t* source = bundle
    cdef size_t length = len(bundle), lessons = read_word(source) if length >= 4 else 0
    if lesson >= lessons or length < 4 + 8 * lessons:
        raise ValueError("the bundle lacks this lesson")
    cdef const uint8_t* ends = source + 4 + 8 * lesson
    cdef const uint8_t* dictionary = source + 4 + 8 * lessons
    cdef size_t entries = read_word(dictionary - 8), gap_bytes = read_word(dictionary - 4)
    cdef size_t first = read_word(ends - 8) if lesson else 0, last = read_word(ends)
    cdef size_t at = read_word(ends - 4) if lesson else 0, end = read_word(ends + 4)
    if length != 4 + 8 * lessons + entries * TOKEN_BYTES + gap_bytes or not (
        first <= last <= entries and at <= end <= gap_bytes
    ):
        raise ValueError("the bundle is damaged")
    cdef const uint8_t* gaps = dictionary + entries * TOKEN_BYTES
    cdef size_t byte, number = 0, count = last - first
    cdef uint32_t gap
    for byte in range(at, end):
        count += gaps[byte] < 128
    cdef bytes tokens = PyBytes_FromStringAndSize(NULL, count * TOKEN_BYTES)
    cdef uint8_t* target = tokens
    while at < end:
        if not read_number(gaps, &at, end, &gap) or number + gap >= first:
            raise ValueError("the bundle is damaged")
        number += gap
        memcpy(target, dictionary + number * TOKEN_BYTES, TOKEN_BYTES)
        target += TOKEN_BYTES
    memcpy(target, dictionary + first * TOKEN_BYTES, (last - first) * TOKEN_BYTES)
    return tokens


def unpack_bundle(bytes bundle not None):
    return [unpack_lesson(bundle, lesson) for lesson in range(int.from_bytes(bundle[:4], "little"))]
