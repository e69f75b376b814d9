# Cutting up CSS and the source of HTML, where regular expressions took a third of the time for today's mail.
# `message/html/` says what the pieces mean.

from cpython.unicode cimport (
    Py_UNICODE_ISDECIMAL, Py_UNICODE_ISSPACE, PyUnicode_DATA, PyUnicode_Find, PyUnicode_FindChar, PyUnicode_KIND,
)
from libc.stdint cimport uint16_t
from libc.string cimport memmove

cdef enum:
    NUMBER_REACH = 40  # characters of a value, in which a large number is sought
    SIEVE_SLOTS = 4096
    MOST_TAGS_WITHIN = 32  # that seem to begin inside another; each reads the same text again

cdef enum:  # bits, for the names of properties
    USUAL = 1
    UNUSUAL = 2
    OFFSET = 4


cdef inline str stripped(str text, Py_ssize_t start, Py_ssize_t end):
    while start < end and Py_UNICODE_ISSPACE(text[start]):
        start += 1
    while start < end and Py_UNICODE_ISSPACE(text[end - 1]):
        end -= 1
    return text[start:end]


cdef inline Py_ssize_t find_or_end(str text, Py_UCS4 wanted, Py_ssize_t start, Py_ssize_t end) except -1:
    cdef Py_ssize_t found = PyUnicode_FindChar(text, wanted, start, end, 1)
    return found if found >= 0 else end


def count_tags(str source not None):
    cdef Py_ssize_t at, count = 0, length = len(source)
    cdef int width = PyUnicode_KIND(source)
    cdef const void* letters = PyUnicode_DATA(source)
    if width == 1:
        for at in range(length):
            count += (<const uint8_t*>letters)[at] == ord("<")
    elif width == 2:
        for at in range(length):
            count += (<const uint16_t*>letters)[at] == ord("<")
    else:
        for at in range(length):
            count += (<const uint32_t*>letters)[at] == ord("<")
    return count


def without_comments(str css not None):
    cdef Py_ssize_t start, end = 0, length = len(css)
    cdef list kept = []
    while 0 <= (start := PyUnicode_Find(css, "/*", end, length, 1)):
        kept.append(css[end:start])
        end = PyUnicode_Find(css, "*/", start + 2, length, 1)
        end = end + 2 if end >= 0 else length
    return "".join([*kept, css[end:]]) if kept else css


def css_declarations(str style not None, dict properties not None):
    cdef dict usual = {}, important = {}
    cdef Py_ssize_t start = 0, colon, bang, end, length = len(style)
    while start < length:
        end = find_or_end(style, ";", start, length)
        colon = find_or_end(style, ":", start, end)
        name = stripped(style, start, colon)
        known = properties.get(name)
        if colon < end and (known is not None or name.startswith("--")):
            bang = find_or_end(style, "!", colon, end)
            if value := stripped(style, colon + 1, bang):
                (important if bang < end else usual)[known or name] = value
        start = end + 1
    usual.update(important)
    return usual


@cython.final
cdef class StyleSieve:
    cdef uint8_t[SIEVE_SLOTS] uses  # by a name's hash; a collision only keeps more

    def __cinit__(self, *, usual, unusual, offsets):
        cdef bytes name
        for use, names in ((USUAL, usual), (UNUSUAL, unusual), (OFFSET, offsets)):
            for name in map(str.encode, names):
                self.uses[mix(hash_bytes(0, name, len(name))) % SIEVE_SLOTS] |= use

    def sifted(self, bytes style not None):
        cdef bytearray copy = bytearray(style + b";")
        return self.sift(copy, len(copy))

    cdef str sift(self, uint8_t* style, size_t length):
        """The style must end in a semicolon, and is overwritten."""
        cdef size_t at, start = 0, kept = 0
        cdef uint8_t use, is_odd = False
        for at in range(length - 1):  # an escape, a comment, a variable or a strange space
            is_odd |= (style[at] >= 128) | (style[at] == ord("\\")) | (style[at] == ord("/")) & (style[at + 1] == ord("*"))
            is_odd |= (style[at] == ord("-")) & (style[at + 1] == ord("-"))
        while start < length and not is_odd:
            is_odd = self.use_of(style, start, length, &start) & UNUSUAL
        if is_odd:
            return decoded(Slice(<char*>style, length - 1))
        start = 0
        while start < length:
            use = self.use_of(style, start, length, &at)
            if use & USUAL:
                memmove(style + kept, style + start, at - start)
                kept += at - start
            start = at
        return decoded(Slice(<char*>style, kept))

    cdef inline uint8_t use_of(self, const uint8_t* style, size_t at, size_t length, size_t* end) noexcept:
        """Of the declaration that begins at `at`."""
        cdef uint64_t state = 0
        cdef size_t digits = 0
        while style[at] != ord(":") and style[at] != ord(";"):
            if style[at] > 32:
                state = hash_bytes(state, style + at, 1)
            at += 1
        cdef uint8_t use = self.uses[mix(state) % SIEVE_SLOTS]
        end[0] = <const uint8_t*>memchr(style + at, ord(";"), length - at) - style + 1
        for at in range(at, end[0] if use & OFFSET else at):
            digits = digits + 1 if ord("0") <= style[at] <= ord("9") else 0
            if digits == 3 or style[at] in b"-(eE":
                return use | UNUSUAL
        return use


def css_rules(str sheet not None, Py_ssize_t most, applies, matters):
    cdef list preludes = [], rules = []
    cdef Py_ssize_t at, start = 0, statement = 0
    cdef Py_UCS4 letter
    for at, letter in enumerate(sheet):
        if letter == ";":
            statement = at + 1
        elif letter == "{":
            preludes.append(stripped(sheet, statement, at))
            start = statement = at + 1
        elif letter == "}":
            selectors = preludes.pop() if preludes else None
            if selectors is not None and (not preludes or (len(preludes) == 1 and applies(preludes[0][:most]))):
                declarations = sheet[start:min(at, start + most)]
                if any_matters(declarations.lower(), matters):
                    rules.append((selectors, declarations))
            start = statement = at + 1
    return rules


cdef bint any_matters(str declarations, matters) except -1:
    if "--" in declarations or "\\" in declarations:
        return True
    cdef Py_ssize_t start, end, length = len(declarations), colon = find_or_end(declarations, ":", 0, length)
    while colon < length:
        end = colon
        while end and Py_UNICODE_ISSPACE(declarations[end - 1]):
            end -= 1
        start = end
        while start and ("a" <= declarations[start - 1] <= "z" or declarations[start - 1] == "-"):
            start -= 1
        if matters(declarations[start:end], has_large_number(declarations, colon + 1)):
            return True
        colon = find_or_end(declarations, ":", colon + 1, length)
    return False


cdef bint has_large_number(str text, Py_ssize_t start) except -1:
    cdef Py_ssize_t at, digits = 0
    for at in range(start, min(start + NUMBER_REACH + 3, len(text))):
        digits = digits + 1 if Py_UNICODE_ISDECIMAL(text[at]) else 0
        if digits == 3 or text[at] == ";":
            break
    return digits == 3


cdef inline bint ends_name(Py_UCS4 letter) noexcept:
    return letter == "/" or letter == ">" or Py_UNICODE_ISSPACE(letter)


cdef Py_ssize_t end_of_attribute(str source, Py_ssize_t at, Py_ssize_t length) except -2:
    """Of the one that follows, or -1 at the tag's end."""
    cdef Py_ssize_t name_end, closing
    while at < length and source[at] != ">" and ends_name(source[at]):
        at += 1
    if at == length or source[at] == ">":
        return -1
    at += 1
    while at < length and source[at] != "=" and not ends_name(source[at]):
        at += 1
    name_end = at
    while at < length and Py_UNICODE_ISSPACE(source[at]):
        at += 1
    if at == length or source[at] != "=":
        return name_end
    at += 1
    while at < length and Py_UNICODE_ISSPACE(source[at]):
        at += 1
    if at < length and source[at] in "\"'" and (closing := find_or_end(source, source[at], at + 1, length)) < length:
        return closing + 1
    while at < length and source[at] != ">" and not Py_UNICODE_ISSPACE(source[at]):
        at += 1
    return at


def with_few_attributes(str source not None, Py_ssize_t most):
    """Only the parser knows which "<" begins a tag, so each is tried, even within another."""
    cdef Py_ssize_t end, after, count, done = 0, reach = 0, within = 0, length = len(source)
    cdef Py_ssize_t at = find_or_end(source, "<", 0, length) + 1
    cdef list pieces = []
    while at < length:
        if "a" <= source[at] <= "z" or "A" <= source[at] <= "Z":
            within = within + 1 if at < reach else 0
            if within > MOST_TAGS_WITHIN:
                pieces += (source[done:at - 1], "&lt;")
                done = at
            else:
                end, count = at, 0
                while end < length and not ends_name(source[end]):
                    end += 1
                while count < most and (after := end_of_attribute(source, end, length)) >= 0:
                    end, count = after, count + 1
                reach = max(reach, end)
                if count == most:
                    pieces += (source[done:end], ">")
                    at = done = end
        at = find_or_end(source, "<", at, length) + 1
    return "".join([*pieces, source[done:]]) if pieces else source
