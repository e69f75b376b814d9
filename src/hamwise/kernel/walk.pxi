# One pass over a page, which collects what is shown. `message/html/page.py` gives the rules: what each tag does, and how
# styles change an element's look.

from cpython.unicode cimport Py_UNICODE_ISALNUM

cdef enum Role:
    UNMET, TEXT, NEVER_SHOWN, INLINE, BLOCK_ELEMENT, LINK, FORM, PICTURE

cdef enum:
    STANDARD_TAGS = 256  # Lexbor makes up higher numbers for each page
    LINK_TEXT_PIECES = 12
    LINK_TEXT_LENGTH = 200
    OVERRIDE_BYTES = 12  # four deep
    CHEAP_STYLE = 100  # characters
    LONGEST_LABEL = 500  # characters of a class or an id

cdef struct Open:
    void* node
    Role role
    bint hidden  # whether the text outside it is
    bint restyled
    bint changes_overrides
    size_t first_piece

cdef Slice NOTHING = Slice("", 0), GAP = Slice(" ", 1)
cdef Slice PARAGRAPH_END = Slice("\f", 1), OVERRIDE_END = Slice(b"\xe2\x80\xac", 3)


@cython.final
@cython.internal
cdef class Pieces:
    """A text that grows at its end, and remembers where each piece began."""

    cdef char* text
    cdef size_t* starts
    cdef size_t length, count, text_room, starts_room

    def __dealloc__(self):
        free(self.text)
        free(self.starts)

    cdef int add(self, Slice piece) except -1:
        self.starts = <size_t*>with_room(self.starts, &self.starts_room, self.count + 1, sizeof(size_t))
        self.starts[self.count] = self.length
        self.count += 1
        return self.lengthen(piece)

    cdef int lengthen(self, Slice more) except -1:
        self.text = <char*>with_room(self.text, &self.text_room, self.length + more.length, 1)
        memcpy(self.text + self.length, more.start, more.length)
        self.length += more.length
        return 0

    cdef str joined(self, size_t first, size_t count):
        if first >= self.count:
            return ""
        cdef size_t end = self.starts[first + count] if first + count < self.count else self.length
        return decoded(Slice(self.text + self.starts[first], end - self.starts[first]))


@cython.final
cdef class Rules:
    cdef dict roles
    cdef Role[STANDARD_TAGS] role_by_id  # filled as tags are met
    cdef list styling
    cdef bint[256] initials  # of its attributes
    cdef StyleSieve sieve
    cdef object look, is_speck, restyle
    cdef Py_ssize_t style_length

    def __cinit__(
        self, *, never_shown, blocks, links, forms, pictures, styling, StyleSieve sieve not None, style_length, look,
        is_speck, restyle
    ):
        tags = {NEVER_SHOWN: never_shown, BLOCK_ELEMENT: blocks, LINK: links, FORM: forms, PICTURE: pictures}
        self.roles = {tag: role for role in tags for tag in tags[role]}
        self.styling = [(name.encode(), *text.encode().partition(b"{}")) for name, text in styling.items()]
        for name in styling:
            self.initials[<uint8_t>name.encode()[:1][0]] = True
        self.sieve, self.style_length, self.look, self.is_speck = sieve, style_length, look, is_speck
        self.restyle = restyle

    cdef Role role_of(self, void* node) except UNMET:
        cdef unsigned int node_type = lexbor.node_type(node)
        if node_type != ELEMENT_NODE:
            return TEXT if node_type == TEXT_NODE else NEVER_SHOWN if node_type == COMMENT_NODE else INLINE
        cdef size_t number = lexbor.tag_id(node)
        if number < STANDARD_TAGS and self.role_by_id[number]:
            return self.role_by_id[number]
        cdef Role role = self.roles.get(decoded(tag_of(node)), INLINE)
        if number < STANDARD_TAGS:
            self.role_by_id[number] = role
        return role

    cdef str style_of(self, void* node, bytes from_sheets, Pieces style):
        """Its declarations, weakest first: old-style attributes, the style sheets, then its own. `style` is scratch."""
        cdef void* attribute = first_attribute(node)
        cdef Slice name, value, own = NOTHING
        cdef tuple known
        style.length = 0
        while attribute:
            name = spell(lexbor.name, attribute)
            if reads(name, b"style"):
                own = spell(lexbor.value, attribute)
            elif name.length and self.initials[<uint8_t>name.start[0]]:
                for known in self.styling:
                    if reads(name, <bytes>known[0]):
                        value = spell(lexbor.value, attribute)
                        style.lengthen(whole(known[1]))
                        style.lengthen(NOTHING if not known[2] else value if value.length else whole(b"inherit"))
                        style.lengthen(whole(known[3]))
            attribute = lexbor.next_attribute(attribute)
        if not (own.length or style.length or len(from_sheets)):
            return ""
        style.lengthen(whole(from_sheets))
        style.lengthen(whole(b";"))
        style.lengthen(own)
        if style.length > <size_t>self.style_length:
            text = decoded(Slice(style.text, style.length))
            return text[max(len(text) - self.style_length, 0):]
        style.lengthen(whole(b";"))
        return self.sieve.sift(<uint8_t*>style.text, style.length)


@cython.final
cdef class Walk:
    cdef readonly str text
    cdef readonly list links, images
    cdef readonly bint hides_text
    cdef readonly Py_ssize_t elements_left
    cdef Rules rules
    cdef object restyle, match
    cdef set names
    cdef dict answers  # of those two, by their arguments
    cdef list matched  # by the open elements, of the style sheets' selectors
    cdef Pieces pieces, style
    cdef list looks  # of the open elements that have a style
    cdef bint hidden
    # The characters that begin the overrides of direction now in force, and those that reach into an inner block.
    cdef bytes overrides, inline_overrides
    cdef list outer_overrides
    cdef Open* open
    cdef size_t depth, open_room

    def __cinit__(
        self, Tree tree not None, Rules rules not None, restyle, match, set names not None, Py_ssize_t most_elements
    ):
        self.match, self.names, self.matched, self.answers = match, names, [frozenset()], {}
        self.links, self.images, self.elements_left = [], [], most_elements
        self.rules, self.restyle, self.looks, self.pieces, self.style = rules, restyle, [rules.look], Pieces(), Pieces()
        self.overrides, self.inline_overrides, self.outer_overrides = b"", b"", []
        cdef void* node = tree.root
        cdef Role role
        while self.elements_left >= 0 and (node or self.depth):
            if not node:
                node = lexbor.next(self.leave())
                continue
            role = rules.role_of(node)
            if role == TEXT:
                self.add_text(spell(lexbor.text, node))
            elif role != NEVER_SHOWN:
                self.elements_left -= 1
                if self.enter(node, role):
                    node = lexbor.first_child(node)
                    continue
            node = lexbor.next(node)
        self.text = self.pieces.joined(0, self.pieces.count)

    def __dealloc__(self):
        free(self.open)

    cdef int add_text(self, Slice text) except -1:
        if not self.hidden:
            return self.pieces.add(text)
        cdef Py_UCS4 letter
        for letter in "" if self.hides_text else decoded(text):
            self.hides_text |= Py_UNICODE_ISALNUM(letter)
        return self.pieces.add(GAP if self.looks[len(self.looks) - 1].takes_room else NOTHING)

    cdef inline answer(self, question, tuple arguments):
        if (found := self.answers.get(arguments)) is None:
            found = self.answers[arguments] = question(*arguments)
        return found

    cdef list with_names(self, void* node, list found):
        """Adds those of its tag, classes and id that a selector has."""
        cdef Slice label, classes = NOTHING, identity = NOTHING
        cdef void* attribute = first_attribute(node)
        while attribute:
            label = spell(lexbor.name, attribute)
            if reads(label, b"class"):
                classes = spell(lexbor.value, attribute)
            elif reads(label, b"id"):
                identity = spell(lexbor.value, attribute)
            attribute = lexbor.next_attribute(attribute)
        cdef list names = ["*", decoded(tag_of(node))]
        if classes.length:
            for name in decoded(classes)[:LONGEST_LABEL].lower().split():
                names.append("." + <str>name)
        if identity.length:
            names.append("#" + decoded(identity)[:LONGEST_LABEL].lower())
        for name in names:
            if name in self.names:
                found.append(name)
        return found

    cdef bint enter(self, void* node, Role role) except -1:
        """True if the element stays open."""
        cdef bint hides = self.hidden
        cdef bytes override = b""
        cdef bytes from_sheets = b""
        matched = self.matched[self.depth]
        if self.names and len(arguments := self.with_names(node, [matched])) > 1:
            matched, from_sheets = self.answer(self.match, tuple(arguments))
        look, style = self.looks[len(self.looks) - 1], self.rules.style_of(node, from_sheets, self.style)
        if style:
            if len(style) <= CHEAP_STYLE and "(" not in style and "--" not in style:
                look, hides, display, override = self.rules.restyle(look, style)
            else:
                look, hides, display, override = self.answer(self.restyle, (look, style))
            if display and role in (INLINE, BLOCK_ELEMENT):
                role = INLINE if display == "inline" else BLOCK_ELEMENT
        if hides and look.removed:
            role = INLINE
        elif role == PICTURE:
            self.add_picture(node, look)
        elif role == FORM:
            self.links.append((decoded(attribute_of(node, b"action")), ""))
        cdef bint is_block = role in (BLOCK_ELEMENT, FORM), stays_open = role == LINK or lexbor.first_child(node) != NULL
        cdef bint changes_overrides = stays_open and (len(override) or (is_block and len(self.overrides)))
        if changes_overrides:
            self.outer_overrides.append((self.overrides, self.inline_overrides))
            self.overrides = ((self.inline_overrides if is_block else self.overrides) + override)[:OVERRIDE_BYTES]
            if not is_block:
                self.inline_overrides = (self.inline_overrides + override)[:OVERRIDE_BYTES]
                self.pieces.add(Slice(override, len(override)))
        if is_block:
            self.end_paragraph()
        if not stays_open:
            return False
        self.open = <Open*>with_room(self.open, &self.open_room, self.depth + 1, sizeof(Open))
        self.open[self.depth] = Open(node, role, self.hidden, len(style) > 0, changes_overrides, self.pieces.count)
        self.depth += 1
        self.hidden = hides
        self.matched.append(matched)
        if style:
            self.looks.append(look)
        return True

    cdef void* leave(self) except NULL:
        """Close the innermost element, and give it."""
        self.depth -= 1
        cdef Open closed = self.open[self.depth]
        cdef Slice address = attribute_of(closed.node, b"href") if closed.role == LINK else NOTHING
        self.hidden = closed.hidden
        self.matched.pop()
        if closed.restyled:
            self.looks.pop()
        cdef bint is_block = closed.role in (BLOCK_ELEMENT, FORM)
        cdef bytes overrides = self.overrides
        if closed.changes_overrides:
            self.overrides, self.inline_overrides = self.outer_overrides.pop()
            self.pieces.lengthen(NOTHING if is_block else OVERRIDE_END)
        if address.length:
            text = self.pieces.joined(closed.first_piece, LINK_TEXT_PIECES)[:LINK_TEXT_LENGTH]
            self.links.append((decoded(address), overrides.decode() + text if len(overrides) else text))
        elif is_block:
            self.end_paragraph()
        else:
            self.pieces.add(NOTHING)
        return closed.node

    cdef int end_paragraph(self) except -1:
        """That ends every override, so those that go on are begun again."""
        self.pieces.add(PARAGRAPH_END)
        return self.pieces.lengthen(Slice(self.overrides, len(self.overrides))) if len(self.overrides) else 0

    cdef int add_picture(self, void* node, look) except -1:
        """An image, whose alternative text is shown until it is fetched, or a form's field."""
        cdef Slice source = attribute_of(node, b"src"), label = attribute_of(node, b"alt")
        if source.length:
            self.images.append(decoded(source))
        if not label.length and not reads(attribute_of(node, b"type"), b"hidden"):
            label = attribute_of(node, b"value")
        if not label.length or look.invisible:
            return 0
        width, height = decoded(attribute_of(node, b"width")), decoded(attribute_of(node, b"height"))
        if not self.rules.is_speck(width, height, decoded(attribute_of(node, b"style"))):
            self.pieces.add(GAP)
            self.pieces.lengthen(label)
            self.pieces.lengthen(GAP)
        return 0
