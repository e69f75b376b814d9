# Parsing HTML with Lexbor, through the functions that it offers to other languages, so that no structure's layout is
# assumed. The copy is the one that `selectolax` installs. Its Python wrapper is passed over: it makes an object of
# every node and attribute, and importing it takes half as long as starting Python.

from posix.dlfcn cimport RTLD_LAZY, RTLD_LOCAL, dlerror, dlopen, dlsym

cdef extern from *:
    """
    /* Lexbor's allocators are those that selectolax gives it, with a count of what each thread has asked for. */
    static __thread size_t bytes_taken;
    static void *counted_malloc(size_t size) { bytes_taken += size; return PyMem_RawMalloc(size); }
    static void *counted_realloc(void *old, size_t size) { bytes_taken += size; return PyMem_RawRealloc(old, size); }
    static void *counted_calloc(size_t count, size_t size) {
        bytes_taken += count * size;
        return PyMem_RawCalloc(count, size);
    }
    """
    size_t bytes_taken
    void* counted_malloc(size_t size) nogil
    void* counted_realloc(void* old, size_t size) nogil
    void* counted_calloc(size_t count, size_t size) nogil
    void PyMem_RawFree(void* memory) nogil

cdef enum:
    # The DOM standard's numbers.
    ELEMENT_NODE = 1
    TEXT_NODE = 3
    COMMENT_NODE = 8

cdef enum:
    WITHOUT_EVENTS = 1  # or <selectedcontent> copies whole trees, exponentially if it is nested
    LEAST_FEED = 64  # bytes parsed between two looks at the memory

ctypedef void* (*Create)() noexcept nogil
ctypedef unsigned int (*Parse)(void*, const char*, size_t) noexcept nogil
ctypedef unsigned int (*Query)(void*) noexcept nogil
ctypedef void (*SetOptions)(void*, unsigned int) noexcept nogil
ctypedef unsigned int (*SetAllocators)(void*, void*, void*, void*) noexcept nogil
ctypedef size_t (*TagId)(void*) noexcept nogil
ctypedef void* (*Step)(void*) noexcept nogil
ctypedef const char* (*Spelling)(void*, size_t*) noexcept nogil

cdef struct Lexbor:
    Create create
    Parse parse
    SetOptions set_options
    SetAllocators set_allocators
    Query begin, end, node_type
    TagId tag_id
    Step destroy, root, parent, first_child, next, first_attribute, next_attribute
    Spelling tag, text, name, value

cdef Lexbor lexbor


cdef void* or_refuse(void* found) except NULL:
    cdef const char* reason = NULL if found else dlerror()
    if not found:
        refuse(os.fsdecode(reason) if reason else "no reason was given")
    return found


cdef int refuse(reason) except -1:
    from hamwise.errors import HamwiseError

    raise HamwiseError(f"HTML cannot be read with the installed selectolax ({reason}); install hamwise again")


cdef void* symbol(void* library, const char* name) except NULL:
    return or_refuse(dlsym(library, name))


cdef int load_lexbor() except -1:
    from importlib.machinery import PathFinder

    try:
        import selectolax
    except ImportError as error:
        refuse(error)
    spec = PathFinder.find_spec("lexbor", selectolax.__path__)
    if not (spec and spec.origin):
        refuse("its library is missing")
    global lexbor
    cdef Lexbor found
    cdef void* library = or_refuse(dlopen(os.fsencode(spec.origin), RTLD_LAZY | RTLD_LOCAL))
    found.create = <Create>symbol(library, "lxb_html_document_create")
    found.set_options = <SetOptions>symbol(library, "lxb_html_document_dom_opt_set_noi")
    found.set_allocators = <SetAllocators>symbol(library, "lexbor_memory_setup")
    found.begin = <Query>symbol(library, "lxb_html_document_parse_chunk_begin")
    found.parse = <Parse>symbol(library, "lxb_html_document_parse_chunk")
    found.end = <Query>symbol(library, "lxb_html_document_parse_chunk_end")
    found.node_type = <Query>symbol(library, "lxb_dom_node_type_noi")
    found.tag_id = <TagId>symbol(library, "lxb_dom_node_tag_id_noi")
    found.destroy = <Step>symbol(library, "lxb_html_document_destroy")
    found.root = <Step>symbol(library, "lxb_dom_document_root")
    found.parent = <Step>symbol(library, "lxb_dom_node_parent_noi")
    found.first_child = <Step>symbol(library, "lxb_dom_node_first_child_noi")
    found.next = <Step>symbol(library, "lxb_dom_node_next_noi")
    found.first_attribute = <Step>symbol(library, "lxb_dom_element_first_attribute_noi")
    found.next_attribute = <Step>symbol(library, "lxb_dom_element_next_attribute_noi")
    found.tag = <Spelling>symbol(library, "lxb_dom_element_qualified_name")
    found.text = <Spelling>symbol(library, "lxb_dom_node_text_content")
    found.name = <Spelling>symbol(library, "lxb_dom_attr_qualified_name")
    found.value = <Spelling>symbol(library, "lxb_dom_attr_value_noi")
    lexbor = found
    return 0


cdef inline Slice spell(Spelling spelling, void* thing) noexcept nogil:
    cdef size_t length = 0
    cdef const char* start = spelling(thing, &length)
    return Slice(start, length) if start else Slice("", 0)


cdef inline bint reads(Slice text, bytes word) noexcept:
    return text.length == <size_t>len(word) and memcmp(text.start, <const char*>word, text.length) == 0


cdef inline Slice tag_of(void* node) noexcept nogil:
    return spell(lexbor.tag, node) if lexbor.node_type(node) == ELEMENT_NODE else Slice("", 0)


cdef inline void* first_attribute(void* node) noexcept nogil:
    return lexbor.first_attribute(node) if lexbor.node_type(node) == ELEMENT_NODE else NULL


cdef Slice attribute_of(void* node, bytes name) noexcept:
    """Empty if the node lacks it."""
    cdef void* attribute = first_attribute(node)
    while attribute and not reads(spell(lexbor.name, attribute), name):
        attribute = lexbor.next_attribute(attribute)
    return spell(lexbor.value, attribute) if attribute else Slice("", 0)


cdef void* following(void* node, void* root) noexcept nogil:
    """The next node inside `root`, in the order of the source."""
    cdef void* found = lexbor.first_child(node)
    while not found and node != root:
        found, node = lexbor.next(node), lexbor.parent(node)
    return found


@cython.final
cdef class Tree:
    cdef void* document
    cdef void* root
    cdef readonly str unparsed

    def __cinit__(self, str source not None, size_t most_bytes):
        cdef bytes encoded = source.encode(errors="ignore")
        cdef const char* text = encoded
        cdef size_t parsed, length = len(encoded)
        if not lexbor.create:
            load_lexbor()
        # Each time, as importing selectolax's wrapper sets them too.
        lexbor.set_allocators(<void*>counted_malloc, <void*>counted_realloc, <void*>counted_calloc, <void*>PyMem_RawFree)
        self.document = checked(lexbor.create())
        lexbor.set_options(self.document, WITHOUT_EVENTS)
        with nogil:
            parsed = self.parse(text, length, most_bytes)
        checked(self.root)  # any text is HTML, so only memory can be lacking
        self.unparsed = decoded(Slice(text + parsed, length - parsed))

    cdef size_t parse(self, const char* text, size_t length, size_t most_bytes) noexcept nogil:
        """Gives how far it came. Formatting that is left open is copied into every later block, however large it is."""
        cdef size_t end, at = 0, before = bytes_taken
        cdef const char* tag
        cdef unsigned int failed = lexbor.begin(self.document)
        while not failed and at < length and bytes_taken - before <= most_bytes:
            end = min(at + LEAST_FEED, length)
            tag = <const char*>memchr(text + end, ord("<"), length - end)
            end = tag - text if tag else length
            failed, at = lexbor.parse(self.document, text + at, end - at), end
        if not failed and not lexbor.end(self.document):
            self.root = lexbor.root(self.document)
        return at

    def __dealloc__(self):
        if self.document:
            lexbor.destroy(self.document)

    def elements(self, *tags):
        cdef void* node = self.root
        cdef Slice name
        found = []
        while node:
            name = tag_of(node)
            for tag in tags:
                if reads(name, <bytes?>tag):
                    found.append(self.element(node))
            node = following(node, self.root)
        return found

    def texts(self):
        cdef void* node = self.root
        found = []
        while node:
            if lexbor.node_type(node) == TEXT_NODE:
                found.append(decoded(spell(lexbor.text, node)))
            node = following(node, self.root)
        return found

    cdef Element element(self, void* node):
        cdef Element element = Element.__new__(Element)
        element.tree, element.node = self, node
        return element


@cython.final
@cython.no_gc
cdef class Element:
    cdef Tree tree  # keeps the node alive
    cdef void* node

    def __init__(self):
        raise TypeError("only a Tree makes elements")

    @property
    def tag(self):
        return decoded(tag_of(self.node))

    @property
    def parent(self):
        return None if self.node == self.tree.root else self.tree.element(lexbor.parent(self.node))

    def attributes(self):
        cdef void* attribute = first_attribute(self.node)
        found = {}
        while attribute:
            found[decoded(spell(lexbor.name, attribute))] = decoded(spell(lexbor.value, attribute))
            attribute = lexbor.next_attribute(attribute)
        return found

    def text(self):
        cdef void* child = lexbor.first_child(self.node)
        found = []
        while child:
            if lexbor.node_type(child) == TEXT_NODE:
                found.append(decoded(spell(lexbor.text, child)))
            child = lexbor.next(child)
        return "".join(found)
