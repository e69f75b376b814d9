# For each token, the folders that have it, and the per-token arithmetic of `classifiers/folder`.
# A folder that lacks a token costs nothing for it. The GIL is held throughout, so threads may share a table.

from libc.math cimport sqrtf
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memmove

cdef enum:
    FOLDER_SUMS = 3  # plain, weighted, and plain over the sender's tokens alone
    FOLDER_GRID = 1 << 30  # sums are whole numbers of these parts, so the order of the tokens does not matter
    SLOTS_AHEAD = 12
    USUAL_COUNTS = 1024  # whose logarithms are looked up

cdef struct Holder:  # one folder's part in one token
    uint32_t folder
    uint32_t lessons
    int32_t weight

cdef struct Holders:
    uint64_t token
    uint32_t start  # in the table's `holders`, where they are sorted by folder
    uint32_t size  # the room at `start` is at least the next power of two

cdef struct FolderRecipe:
    float[KINDS] kind_weight
    int sender_kind
    float rarity
    float floor
    float count_scale
    float[USUAL_COUNTS] plain
    float[USUAL_COUNTS] logarithms


cdef inline uint8_t* put_figure(uint8_t* target, uint32_t figure) noexcept:
    return target + write_number(target, figure)


cdef inline int64_t take_figure(const uint8_t* source, size_t length, size_t* at) except -1:
    cdef uint32_t figure
    if not read_number(source, at, length, &figure):
        raise ValueError("a page of folder counts is damaged")
    return figure


@cython.final
cdef class FolderTable:
    cdef FolderRecipe recipe
    cdef Holders* slots
    cdef size_t capacity, size
    cdef Holder* holders
    cdef size_t room, used

    def __cinit__(self, kind_weight, int sender_kind, float rarity, float floor, float count_scale):
        self.recipe.kind_weight, self.recipe.sender_kind = kind_weight, sender_kind
        self.recipe.rarity, self.recipe.floor, self.recipe.count_scale = rarity, floor, count_scale
        cdef int count
        for count in range(USUAL_COUNTS):
            self.recipe.plain[count] = logarithm(1 + count_scale * count)
            self.recipe.logarithms[count] = logarithm(max(count, 1))
        self.reserve(1)

    def __dealloc__(self):
        if self.slots:
            munmap(self.slots, self.capacity * sizeof(Holders))
        if self.holders:
            munmap(self.holders, self.room * sizeof(Holder))

    def __len__(self):
        return self.size

    cpdef int reserve(self, size_t size) except -1:
        if size * 10 <= self.capacity * 7:
            return 0
        cdef size_t at, old_capacity = self.capacity, capacity = max(size * 8 // 5, self.capacity * 2) + 256
        cdef Holders* old = self.slots
        self.slots = <Holders*>checked(map_zeroed(capacity * sizeof(Holders)))
        self.capacity = capacity
        for at in range(old_capacity):
            if old[at].token:
                self.find(old[at].token)[0] = old[at]
        if old:
            munmap(old, old_capacity * sizeof(Holders))
        return 0

    cdef inline Holders* find(self, uint64_t token) noexcept:
        """The token's slot, or the empty one where it would go."""
        cdef size_t at = place(token, self.capacity)
        while self.slots[at].token != token and self.slots[at].token:
            at = at + 1 if at + 1 < self.capacity else 0
        return &self.slots[at]

    cdef Holders** find_all(self, const uint8_t* tokens, size_t count) except NULL:
        """Each token's slot, with its holders on their way from memory. The caller frees the list."""
        cdef Holders** found = <Holders**>checked(malloc((count + 1) * sizeof(Holders*)))
        cdef size_t at
        for at in range(count):
            if at + SLOTS_AHEAD < count:
                prefetch(&self.slots[place(read_token(tokens + (at + SLOTS_AHEAD) * TOKEN_BYTES), self.capacity)])
            found[at] = self.find(read_token(tokens + at * TOKEN_BYTES))
            prefetch(self.holders + found[at].start)
            prefetch(<char*>(self.holders + found[at].start + found[at].size) - 1)
        return found

    cdef int move(self, Holders* slot, uint64_t token, size_t size) except -1:
        """Give a token room for `size` holders. Its old room is left unused, which at most doubles the memory."""
        cdef size_t room = 1
        cdef Holder* old = self.holders
        while room < size:
            room *= 2
        if self.used + room > UINT32_MAX:
            raise MemoryError
        if self.used + room > self.room:
            self.holders = <Holder*>checked(map_zeroed(2 * (self.used + room) * sizeof(Holder)))
            if old:
                memcpy(self.holders, old, self.used * sizeof(Holder))
                munmap(old, self.room * sizeof(Holder))
            self.room = 2 * (self.used + room)
        memcpy(self.holders + self.used, self.holders + slot.start, slot.size * sizeof(Holder))
        self.size += not slot.token
        slot.token, slot.start = token, self.used
        self.used += room
        return 0

    cdef inline uint32_t place_of(self, const Holders* slot, uint32_t folder) noexcept:
        """Where the folder is among the token's holders, or would go."""
        cdef uint32_t low = 0, size = slot.size, half
        while size > 1:
            half = size // 2
            low += half if self.holders[slot.start + low + half - 1].folder < folder else 0
            size -= half
        return low + (size and self.holders[slot.start + low].folder < folder)

    def select_tokens(self, bytes tokens not None):
        cdef const uint8_t* source = tokens
        cdef uint8_t* kept = <uint8_t*>checked(malloc(len(tokens) + 1))
        cdef size_t at, length = 0, count = len(tokens) // TOKEN_BYTES
        for at in range(count):
            memcpy(kept + length, source + at * TOKEN_BYTES, TOKEN_BYTES)
            length += TOKEN_BYTES * (self.recipe.kind_weight[kept[length] % KINDS] > 0)
        try:
            return PyBytes_FromStringAndSize(<char*>kept, length)
        finally:
            free(kept)

    def add(self, bytes tokens not None, uint32_t folder):
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef uint32_t rank
        cdef Holders* slot
        cdef Holder* holder
        self.reserve(self.size + count)
        free(self.find_all(source, count))  # only to fetch them: two new tokens may find the same empty slot
        for at in range(count):
            slot = self.find(read_token(source + at * TOKEN_BYTES))
            rank = self.place_of(slot, folder)
            if rank < slot.size and self.holders[slot.start + rank].folder == folder:
                self.holders[slot.start + rank].lessons += 1
                continue
            if not slot.size & (slot.size - 1):
                self.move(slot, read_token(source + at * TOKEN_BYTES), slot.size + 1)
            holder = self.holders + slot.start + rank
            memmove(holder + 1, holder, (slot.size - rank) * sizeof(Holder))
            holder[0] = Holder(folder, 1, 0)
            slot.size += 1

    def subtract(self, bytes tokens not None, uint32_t folder):
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef uint32_t rank
        cdef Holders* slot
        cdef Holder* holder
        for at in range(count):
            slot = self.find(read_token(source + at * TOKEN_BYTES))
            rank = self.place_of(slot, folder)
            holder = self.holders + slot.start + rank
            if rank < slot.size and holder.folder == folder:
                holder.lessons -= 1
                if not holder.lessons:
                    slot.size -= 1
                    memmove(holder, holder + 1, (slot.size - rank) * sizeof(Holder))

    def update(self, bytes tokens not None, list gradients not None):
        cdef const uint8_t* source = tokens
        cdef size_t at, count = len(tokens) // TOKEN_BYTES
        cdef uint32_t rank, folder
        cdef int32_t amount
        cdef Holder* holder
        cdef Holders* slot
        cdef Holders** found = self.find_all(source, count)
        try:
            for folder, amount in gradients:
                for at in range(count):
                    slot = found[at]
                    rank = self.place_of(slot, folder)
                    holder = self.holders + slot.start + rank
                    if rank < slot.size and holder.folder == folder:
                        holder.weight = <int32_t>max(min(<int64_t>holder.weight + amount, INT32_MAX), -INT32_MAX)
        finally:
            free(found)

    def lessons(self, bytes token not None):
        if len(token) != TOKEN_BYTES:
            raise ValueError("that is not one token")
        cdef Holders* slot = self.find(read_token(token))
        return {self.holders[at].folder: self.holders[at].lessons for at in range(slot.start, slot.start + slot.size)}

    def sums(self, bytes tokens not None, list balances not None, uint32_t lessons, int64_t own=-1):
        cdef const uint8_t* source = tokens
        cdef size_t at, folders = len(balances), count = len(tokens) // TOKEN_BYTES, senders = 0
        cdef int64_t* totals = <int64_t*>checked(calloc(folders + 1, FOLDER_SUMS * sizeof(int64_t) + sizeof(float)))
        cdef float* balance = <float*>(totals + folders * FOLDER_SUMS)
        cdef int64_t length = 0
        cdef int kind
        cdef float log_most = logarithm(max(lessons, 1) + 1.0)
        cdef Holders** found = NULL
        try:
            for at in range(folders):
                balance[at] = balances[at]
            found = self.find_all(source, count)
            for at in range(count):
                kind = source[at * TOKEN_BYTES] % KINDS
                senders += kind == self.recipe.sender_kind
                length += self.weigh(found[at], kind, balance, folders, log_most, own, totals)
            return (
                [<double>totals[at * FOLDER_SUMS] / FOLDER_GRID for at in range(folders)],
                [<double>totals[at * FOLDER_SUMS + 1] for at in range(folders)],
                [<double>totals[at * FOLDER_SUMS + 2] / FOLDER_GRID for at in range(folders)],
                <double>length / FOLDER_GRID,
                senders,
            )
        finally:
            free(totals)
            free(found)

    cdef inline int64_t weigh(self, const Holders* slot, int kind, const float* balance, size_t folders,
                              float log_most, int64_t own, int64_t* totals) noexcept:
        """Add one token to each folder's sums, and give its idf weight."""
        cdef const Holder* holders = self.holders + slot.start
        cdef size_t at, size = slot.size, count, seen = 0
        cdef float one = 1, total = 0, squares = 0, share, token_weight, least, per_share, plain
        cdef bint is_sender = kind == self.recipe.sender_kind
        cdef int64_t* sums
        while size and holders[size - 1].folder >= folders:
            size -= 1
        for at in range(size):
            count = <uint32_t>(holders[at].lessons - (holders[at].folder == own))
            share = <int64_t>count * balance[holders[at].folder]
            seen += count
            total += share
            squares += share * share
        cdef float lessons = <int64_t>max(seen, <size_t>1)
        cdef float log_seen = self.recipe.logarithms[seen] if seen < USUAL_COUNTS else logarithm(lessons)
        cdef float idf_weight = self.recipe.kind_weight[kind] * lessons * (log_most - log_seen)
        idf_weight /= (lessons + self.recipe.rarity) * log_most
        if total > 0:
            total = one / total
            token_weight = idf_weight * sqrtf(squares) * total
            least = token_weight * self.recipe.floor
            per_share = token_weight * (one - self.recipe.floor) * total
            for at in range(size):
                count = <uint32_t>(holders[at].lessons - (holders[at].folder == own))
                if not count:
                    continue
                token_weight = least + per_share * (<int64_t>count * balance[holders[at].folder])
                plain = (self.recipe.plain[count] if count < USUAL_COUNTS
                         else logarithm(one + self.recipe.count_scale * count))
                sums = totals + holders[at].folder * FOLDER_SUMS
                sums[0] += <int64_t>(token_weight * plain * <float>FOLDER_GRID)
                sums[1] += <int64_t>(token_weight * <float>holders[at].weight)
                if is_sender:
                    sums[2] += <int64_t>(token_weight * plain * <float>FOLDER_GRID)
        return <int64_t>(idf_weight * <float>FOLDER_GRID)

    def dump(self, int page_bits):
        cdef int shift = page_shift(page_bits)
        cdef size_t at, page, length, count = <size_t>1 << page_bits
        cdef size_t* starts = <size_t*>checked(calloc(2 * count, sizeof(size_t)))
        cdef size_t* ends = starts + count
        cdef uint8_t* packed = NULL
        try:
            for at in range(self.capacity):
                if self.slots[at].size:
                    ends[self.slots[at].token >> shift] += TOKEN_BYTES + LONGEST_NUMBER * (1 + 3 * self.slots[at].size)
            length = 0
            for page in range(count):
                starts[page] = length
                length += ends[page]
                ends[page] = starts[page]
            packed = <uint8_t*>checked(malloc(length + 1))
            for at in range(self.capacity):
                if at + SLOTS_AHEAD < self.capacity:
                    prefetch(self.holders + self.slots[at + SLOTS_AHEAD].start)
                if self.slots[at].size:
                    page = self.slots[at].token >> shift
                    ends[page] = self.pack(&self.slots[at], packed + ends[page]) - packed
            return [packed[starts[page]:ends[page]] for page in range(count)]
        finally:
            free(starts)
            free(packed)

    cdef uint8_t* pack(self, const Holders* slot, uint8_t* target) noexcept:
        """The token, the number of its holders, and each one's folder, lessons and weight with the sign last."""
        cdef Holder holder
        write_token(target, slot.token)
        target = put_figure(target + TOKEN_BYTES, slot.size)
        for holder in self.holders[slot.start:slot.start + slot.size]:
            target = put_figure(put_figure(target, holder.folder), holder.lessons)
            target = put_figure(target, <uint32_t>holder.weight << 1 ^ <uint32_t>(holder.weight >> 31))
        return target

    def load(self, bytes page not None):
        cdef const uint8_t* source = page
        cdef size_t at = 0, length = len(page), size
        cdef uint64_t token
        cdef uint32_t weight
        cdef Holders* slot
        cdef Holder* holder
        while at < length:
            token = read_token(source + at) if at + TOKEN_BYTES < length else 0
            at += TOKEN_BYTES
            size = take_figure(source, length, &at)
            self.reserve(self.size + 1)
            slot = self.find(token)
            if not token or slot.token or 3 * size > length - at:
                raise ValueError("a page of folder counts is damaged")
            self.move(slot, token, size)
            while slot.size < size:
                holder = self.holders + slot.start + slot.size
                holder.folder = take_figure(source, length, &at)
                holder.lessons = take_figure(source, length, &at)
                weight = take_figure(source, length, &at)
                holder.weight = <int32_t>(weight >> 1) ^ -<int32_t>(weight & 1)
                if not holder.lessons or (slot.size and holder.folder <= (holder - 1).folder):
                    raise ValueError("a page of folder counts is damaged")
                slot.size += 1
