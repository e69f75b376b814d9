# Finding the fields of a mail header, which in Python costs as much as all of the scoring.

cdef enum:
    LONGEST_NAME = 200


cdef inline size_t end_of_field(const uint8_t* text, size_t at, size_t length) noexcept nogil:
    """The line break that ends this line and those folded onto it."""
    cdef const uint8_t* found
    while True:
        found = <const uint8_t*>memchr(text + at, ord("\n"), length - at)
        if not found:
            return length
        at = found - text + 1
        if at == length or text[at] != ord(" ") and text[at] != ord("\t"):
            return at - 1


def split_header(bytes raw not None, size_t start):
    cdef const uint8_t* text = raw
    cdef size_t length = len(raw), end, name_length, colon, at
    cdef uint8_t[LONGEST_NAME] name
    cdef uint8_t coded = False
    cdef dict first = {}
    cdef list names = [], values = [], strays = []
    while start < length and text[start] != ord("\n"):
        end = end_of_field(text, start, length)
        colon = start
        while colon < end and colon - start < LONGEST_NAME and 32 < text[colon] < 127 and text[colon] != ord(":"):
            name[colon - start] = LOWER[text[colon]]
            colon += 1
        name_length = colon - start
        while colon < end and (text[colon] == ord(" ") or text[colon] == ord("\t")):
            colon += 1
        if name_length and colon < end and text[colon] == ord(":"):
            field, value = name[:name_length], text[colon + 1:end]
            names.append(field)
            values.append(value)
            first.setdefault(field, value)
            for at in range(colon + 1, end):
                coded |= (text[at] >= 128) | (text[at - 1] == ord("=")) & (text[at] == ord("?"))
        else:
            strays.append(text[start:end])
        start = end + 1
    return names, values, first, strays, coded != 0, min(start + 1, length)


def planned(list names not None, list values not None, plans):
    cdef tuple plan
    cdef list fields = [], shape = []
    for name, value in zip(names, values):
        plan = plans[name]
        kind, cut, label = plan
        shape.append(label)
        if cut:
            fields.append((kind, cut, label, value))
    return fields, b" ".join(shape)
