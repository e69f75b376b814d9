# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False, autotestdict=False
"""The hot path: scan text, hash its tokens, look them up and sum, with no Python object per token.

A token is 40 bits: 36 of hash above 4 of kind. A message's tokens travel as one `bytes`, 5 bytes each.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport fabs
from libc.stdint cimport SIZE_MAX, UINT32_MAX, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, realloc
from libc.string cimport memchr, memcmp, memcpy, memset

import os

# `kinds.py` has these numbers and says what they mean; setup.py hands them to the compiler.
cdef extern from *:
    enum: TOKEN_BYTES, KINDS, WORDS, PAIRS, PIECES, GRAMS, WHOLE, MARKS, UNDATED, LINKS, UNNUMBERED
    void prefetch "__builtin_prefetch"(const void* address) nogil

cdef struct Slice:
    const char* start
    size_t length

# Tokens are placed in memory by a secret multiplier, so that no message can be built to collide.
cdef uint64_t SCATTER = int.from_bytes(os.urandom(8), "little") | 1


cdef inline uint64_t mix(uint64_t value) noexcept nogil:
    value = (value ^ (value >> 32)) * 0xD6E8FEB86659FD93ULL
    return (value ^ (value >> 32)) * 0xD6E8FEB86659FD93ULL


cdef inline size_t place(uint64_t token, size_t capacity) noexcept nogil:
    return (((token * SCATTER) >> 32) * capacity) >> 32


cdef inline uint64_t read_token(const uint8_t* source) noexcept nogil:
    return (source[0] | <uint32_t>source[1] << 8 | <uint32_t>source[2] << 16 | <uint32_t>source[3] << 24
            | <uint64_t>source[4] << 32)


cdef inline void write_token(uint8_t* target, uint64_t token) noexcept nogil:
    cdef int byte
    for byte in range(TOKEN_BYTES):
        target[byte] = <uint8_t>(token >> 8 * byte)


cdef inline str decoded(Slice text):
    return PyUnicode_DecodeUTF8(text.start, text.length, "replace")


cdef inline Slice whole(bytes text) except *:
    return Slice(text, len(text))


cdef void* checked(void* memory) except NULL:
    if memory == NULL:
        raise MemoryError
    return memory


cdef void* with_room(void* items, size_t* capacity, size_t wanted, size_t item_bytes) except NULL:
    if not items or wanted > capacity[0]:
        items = checked(realloc(items, (2 * wanted + 256) * item_bytes))
        capacity[0] = 2 * wanted + 256
    return items


include "search.pxi"
include "scanner.pxi"
include "spacing.pxi"
include "header.pxi"
include "markup.pxi"
include "lexbor.pxi"
include "walk.pxi"
include "table.pxi"
include "bundle.pxi"
include "evidence.pxi"
include "folders.pxi"
