# Looking through bytes. Python's own `find` manages a gigabyte a second, and each message is searched several times.

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer

cdef enum:
    STRIDE = 64
    LONGEST_BOUNDARY = 200

cdef uint8_t[256] IS_KEPT
for _code in range(256):
    IS_KEPT[_code] = chr(_code) not in "\r\n\t >"


cdef Py_ssize_t search(const uint8_t* text, size_t length, const uint8_t* wanted, size_t size) noexcept nogil:
    if size == 0 or size > length:
        return -1 if size else 0
    cdef size_t at, first = 0, places = length - size + 1
    cdef const uint8_t* middles = text + size // 2
    cdef const uint8_t* ends = text + size - 1
    cdef uint8_t likely, start = wanted[0], middle = wanted[size // 2], end = wanted[size - 1]
    while first < places:
        if places >= STRIDE:  # the last stride overlaps the one before
            first = min(first, places - STRIDE)
        likely = first + STRIDE > places
        if not likely:
            for at in range(<size_t>STRIDE):  # without branches, so that the compiler compares many at once
                likely |= (text[first + at] == start) & (middles[first + at] == middle) & (ends[first + at] == end)
        if likely:
            for at in range(first, min(first + STRIDE, places)):
                if text[at] == start and ends[at] == end and memcmp(text + at, wanted, size) == 0:
                    return at
        first += STRIDE
    return -1


def find(text, bytes wanted not None, size_t start=0, size_t stop=SIZE_MAX):
    cdef Py_buffer view
    cdef Py_ssize_t found = -1
    PyObject_GetBuffer(text, &view, PyBUF_SIMPLE)
    stop = min(stop, <size_t>view.len)
    if start <= stop:
        found = search(<const uint8_t*>view.buf + start, stop - start, wanted, len(wanted))
    PyBuffer_Release(&view)
    return found + <Py_ssize_t>start if found >= 0 else -1


def places(bytes text not None, bytes wanted not None, size_t most=SIZE_MAX):
    cdef const uint8_t* letters = text
    cdef const uint8_t* lower = wanted
    cdef size_t at, same, first = 0, size = len(wanted), count = max(len(text) - len(wanted) + 1, 0) if wanted else 0
    cdef uint8_t likely, start = lower[0] | 32, end = lower[size - (size > 0)] | 32, middle = lower[size // 2] | 32
    cdef list found = []
    while first < count and <size_t>len(found) < most:
        likely = first + STRIDE > count
        if not likely:
            for at in range(first, first + STRIDE):
                likely |= (
                    (letters[at] | 32 == start) & (letters[at + size // 2] | 32 == middle)
                    & (letters[at + size - 1] | 32 == end)
                )
        for at in range(first, min(first + STRIDE, count) if likely else first):
            same = 0
            while same < size and LOWER[letters[at + same]] == lower[same]:
                same += 1
            if same == size:
                found.append(at)
        first += STRIDE
    return found[:min(most, <size_t>len(found))]


def has_any(bytes text not None, tuple words not None):
    cdef bytes word
    for word in words:
        if word is not None and search(text, len(text), word, len(word)) >= 0:
            return True
    return False


def with_line_feeds(bytes text not None):
    cdef const char* rest = text
    cdef const char* end = rest + len(text)
    cdef const char* found = <const char*>memchr(rest, ord("\r"), end - rest)
    if not found:
        return text
    cdef char* kept = <char*>checked(malloc(len(text)))
    cdef size_t count = 0
    while found:
        if found + 1 < end and found[1] == ord("\n"):
            memcpy(kept + count, rest, found - rest)
            count += found - rest
            rest = found + 1
        found = <const char*>memchr(found + 1, ord("\r"), end - found - 1)
    memcpy(kept + count, rest, end - rest)
    try:
        return kept[:count + (end - rest)]
    finally:
        free(kept)


def beyond_ascii(str text not None):
    cdef Py_UCS4 letter
    cdef uint32_t[256] recent  # spares most repeats an object
    cdef set found = set()
    memset(recent, 0, sizeof(recent))
    for letter in text:
        if letter > 127 and recent[<uint8_t>letter] != <uint32_t>letter and not 0xD800 <= letter < 0xE000:
            recent[<uint8_t>letter] = letter
            found.add(letter)
    return found


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    return byte == ord(" ") or ord("\t") <= byte <= ord("\r")


def bare_body(bytes text not None):
    cdef const uint8_t* source = text
    cdef size_t at = 0, count = 0, stop, end, length = len(text)
    cdef Py_ssize_t found
    cdef uint8_t* kept = <uint8_t*>checked(malloc(length + 1))
    while at < length:
        found = search(source + at, length - at, b"\n--", 3)
        stop = at + found if found >= 0 else length
        for at in range(at, stop):
            kept[count] = source[at]
            count += IS_KEPT[source[at]]
        at = end = stop + 1
        while end < length and not is_space(source[end]):
            end += 1
        if 1 + 4 <= end - at <= LONGEST_BOUNDARY + 4 and source[end - 2] == source[end - 1] == ord("-"):
            at = end
    try:
        return kept[:count]
    finally:
        free(kept)


def first_words(bytes text not None, size_t words, size_t most):
    cdef const uint8_t* source = text
    cdef bytearray found = bytearray(most)
    cdef uint8_t* target = found
    cdef size_t at, count = 0
    cdef bint in_word = False
    for at in range(<size_t>len(text)):
        if count == most:
            break
        if is_space(source[at]):
            in_word = False
            continue
        if not in_word:
            if not words:
                break
            target[count] = ord(" ")
            count, words, in_word = count + 1, words - 1, True
        if count < most:
            target[count] = source[at]
            count += 1
    return target[:count]
