# The fields of a mail header, held as places in the message. Making an object of each costs as much as the scoring.

cdef enum:
    LONGEST_NAME = 200

cdef struct Line:  # with those folded onto it
    const uint8_t* name
    size_t name_length
    const uint8_t* value
    size_t length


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


cdef inline bint is_called(const Line* line, bytes name) noexcept:
    cdef const uint8_t* wanted = name
    cdef size_t at = 0
    if line.name_length != <size_t>len(name):
        return False
    while at < line.name_length and LOWER[line.name[at]] == wanted[at]:
        at += 1
    return at == line.name_length


cdef inline bytes name_of(const Line* line):
    cdef uint8_t[LONGEST_NAME] name
    cdef size_t at
    for at in range(line.name_length):
        name[at] = LOWER[line.name[at]]
    return name[:line.name_length]


cdef inline bint is_coded(const Line* line) noexcept nogil:
    """Whether the value has more than ASCII, or an encoded word. The byte before a value is its colon."""
    cdef const uint8_t* before = line.value - 1
    cdef uint8_t coded = False
    cdef size_t at
    for at in range(line.length):
        coded |= (line.value[at] >= 128) | (before[at] == ord("=")) & (line.value[at] == ord("?"))
    return coded


cdef class Header:
    cdef bytes source  # keeps the lines alive
    cdef Line* lines
    cdef size_t count, room, most
    cdef readonly size_t longest

    def __dealloc__(self):
        free(self.lines)

    def split(self, bytes raw not None, size_t start, size_t stop, size_t most):
        cdef const uint8_t* text = raw
        cdef size_t end, name_length, colon, length = min(stop, <size_t>len(raw))
        cdef list strays = []
        self.count, self.longest, self.most, self.source = 0, 0, most, raw
        while start < length and text[start] != ord("\n"):
            end = end_of_field(text, start, length)
            colon = start
            while colon < end and colon - start < LONGEST_NAME and 32 < text[colon] < 127 and text[colon] != ord(":"):
                colon += 1
            name_length = colon - start
            while colon < end and (text[colon] == ord(" ") or text[colon] == ord("\t")):
                colon += 1
            if name_length and colon < end and text[colon] == ord(":"):
                self.add(Line(text + start, name_length, text + colon + 1, end - colon - 1))
            else:
                strays.append(text[start:end])
            start = end + 1
        return strays, min(start + 1, length)

    cdef inline int add(self, Line line) except -1:
        self.lines = <Line*>with_room(self.lines, &self.room, self.count + 1, sizeof(Line))
        self.lines[self.count] = line
        self.count += 1
        self.longest = max(self.longest, line.length)
        return 0

    @property
    def size(self):
        return self.count

    @property
    def names(self):
        return [name_of(&self.lines[at]) for at in range(self.count)]

    @property
    def values(self):
        return [self.lines[at].value[:self.lines[at].length] for at in range(self.count)]

    def has(self, bytes name not None):
        return self.place_of(name) < self.count

    def field(self, bytes name not None):
        cdef size_t at = self.place_of(name)
        return self.lines[at].value[:min(self.lines[at].length, self.most)] if at < self.count else b""

    def every(self, bytes name not None):
        return [
            self.lines[at].value[:self.lines[at].length] for at in range(self.count) if is_called(&self.lines[at], name)
        ]

    cdef inline size_t place_of(self, bytes name) noexcept:
        cdef size_t at = 0
        while at < self.count and not is_called(&self.lines[at], name):
            at += 1
        return at

    def narrowed(self, list places not None, size_t most):
        cdef Header narrow = Header()
        cdef Line line
        cdef size_t at
        narrow.source, narrow.most = self.source, self.most
        for at in places:
            if at >= self.count:
                raise IndexError("no such field")
            line = self.lines[at]
            line.length = min(line.length, most)
            narrow.add(line)
        return narrow

    def planned(self, dict plans not None, plan_for, decode):
        cdef list fields = [], shape = []
        cdef tuple plan
        cdef size_t at = 0
        while at < self.count:
            name, value = name_of(&self.lines[at]), self.lines[at].value[:self.lines[at].length]
            coded = is_coded(&self.lines[at])
            plan = plans.get(name) or plan_for(name)
            kind, cut, label = plan
            shape.append(label)
            if cut:
                fields.append((kind, cut, label, decode(value) if coded else value))
            at += 1
        return fields, b" ".join(shape)
