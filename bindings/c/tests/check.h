// What the tests share. They run in an empty directory, and QUORATE_FIXTURE names what `fixture.rs` wrote.
#ifndef CHECK_H
#define CHECK_H

#include <quorate.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) expect(call, 0, "", __FILE__, __LINE__)
// The call must fail with this code, and a message that holds these words.
#define FAILS(code, words, call) expect(call, QUORATE_CODE_##code, words, __FILE__, __LINE__)
#define RUN(test) (announce(#test), test())

// Sets `bytes` to what a function writes to a buffer. It asks for the length, tries one byte too few, and
// then gives exactly enough, so that AddressSanitizer sees any write past the end.
#define FETCH(bytes, function, ...)                                                                          \
    do {                                                                                                     \
        size_t size_ = 0;                                                                                    \
        FAILS(SHORT_BUFFER, "room", function(__VA_ARGS__, (QuorateBuffer){0}, &size_));                      \
        FAILS(SHORT_BUFFER, "room", function(__VA_ARGS__, room(size_ - 1), &size_));                         \
        QuorateBuffer buffer_ = room(size_);                                                                 \
        OK(function(__VA_ARGS__, buffer_, &size_));                                                          \
        CHECK(size_ == buffer_.capacity);                                                                    \
        (bytes) = (QuorateBytes){buffer_.data, size_};                                                       \
    } while (0)

extern QuorateBackend *backend;
extern QuorateMember *members[4];
extern QuorateCommittee *committee;

_Noreturn void fail(const char *file, int line, const char *problem);
void expect(QuorateError *error, int code, const char *words, const char *file, int line);
void announce(const char *test);

// These give memory that lasts until the tests end.
QuorateBuffer room(size_t capacity);
QuorateBytes copy(QuorateBytes bytes);
QuorateBytes flipped(QuorateBytes bytes, size_t at);
const char *path(const char *directory, const char *name);
QuorateBytes read_file(const char *name);
QuorateBytes fixture(const char *name);

QuorateBytes text(const char *string);
bool equal(QuorateBytes a, QuorateBytes b);
bool exists(const char *name);
QuorateCollector *start(const QuorateMember *member, const char *key, QuoratePurpose purpose,
                        QuorateInput input);
QuorateBytes share_of(const QuorateMember *member, const char *key, QuoratePurpose purpose,
                      QuorateInput input);
// Inserts each member's share at the first, until that has the result.
QuorateResult *combine(QuorateMember *const *from, size_t count, const char *key, QuoratePurpose purpose,
                       QuorateInput input);

void test_arguments(void);
void test_clients(void);
void test_collectors(void);
void test_runs(void);
void test_weights(void);

#endif
