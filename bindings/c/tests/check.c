#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

QuorateBackend *backend;
QuorateMember *members[4];
QuorateCommittee *committee;

static void *kept[1 << 16];
static size_t kept_count;
static int tests_run;

void fail(const char *file, int line, const char *problem) {
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, problem);
    _Exit(1);
}

void expect(QuorateError *error, int code, const char *words, const char *file, int line) {
    if (error ? (int)error->code != code || !strstr(error->message, words) : code != 0) {
        fail(file, line, error ? error->message : "the call succeeded");
    }
    quorate_error_free(error);
}

void announce(const char *test) {
    (void)fprintf(stderr, "test %s\n", test);
    tests_run++;
}

QuorateBuffer room(size_t capacity) {
    CHECK(kept_count < COUNT(kept));
    uint8_t *data = capacity ? malloc(capacity) : NULL;
    CHECK(data || !capacity);
    kept[kept_count++] = data;
    return (QuorateBuffer){data, capacity};
}

QuorateBytes copy(QuorateBytes bytes) {
    CHECK(bytes.len > 0);
    return (QuorateBytes){memcpy(room(bytes.len).data, bytes.data, bytes.len), bytes.len};
}

QuorateBytes flipped(QuorateBytes bytes, size_t at) {
    QuorateBytes changed = copy(bytes);
    ((uint8_t *)changed.data)[at] ^= 1;
    return changed;
}

const char *path(const char *directory, const char *name) {
    CHECK(directory);
    QuorateBuffer buffer = room(strlen(directory) + strlen(name) + 2);
    (void)snprintf((char *)buffer.data, buffer.capacity, "%s/%s", directory, name);
    return (const char *)buffer.data;
}

QuorateBytes read_file(const char *name) {
    struct stat facts;
    FILE *file = fopen(name, "rb");
    CHECK(file && stat(name, &facts) == 0);
    QuorateBuffer buffer = room((size_t)facts.st_size);
    CHECK(fread(buffer.data, 1, buffer.capacity, file) == buffer.capacity && fclose(file) == 0);
    return (QuorateBytes){buffer.data, buffer.capacity};
}

QuorateBytes fixture(const char *name) { return read_file(path(getenv("QUORATE_FIXTURE"), name)); }

QuorateBytes text(const char *string) { return (QuorateBytes){(const uint8_t *)string, strlen(string)}; }

bool equal(QuorateBytes a, QuorateBytes b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

bool exists(const char *name) {
    struct stat facts;
    return stat(name, &facts) == 0;
}

QuorateCollector *start(const QuorateMember *member, const char *name, QuoratePurpose purpose,
                        QuorateInput input) {
    QuorateKey *key;
    QuorateCollector *collector;
    OK(quorate_member_key(member, name, purpose, &key));
    OK(quorate_collector_new(key, input, &collector));
    quorate_key_free(key);
    return collector;
}

QuorateBytes share_of(const QuorateMember *member, const char *key, QuoratePurpose purpose,
                      QuorateInput input) {
    QuorateCollector *collector = start(member, key, purpose, input);
    QuorateBytes share;
    FETCH(share, quorate_collector_share, collector);
    quorate_collector_free(collector);
    return share;
}

QuorateResult *combine(QuorateMember *const *from, size_t count, const char *key, QuoratePurpose purpose,
                       QuorateInput input) {
    QuorateCollector *collector = start(from[0], key, purpose, input);
    QuorateResult *result = NULL;
    for (size_t i = 0; i < count && !result; i++) {
        OK(quorate_collector_insert(collector, share_of(from[i], key, purpose, input)));
        OK(quorate_collector_poll(collector, &result));
    }
    quorate_collector_free(collector);
    return result;
}

int main(void) {
    OK(quorate_backend_software(&backend));
    const char *ids[] = {"1", "2", "3", "4"};
    for (size_t i = 0; i < COUNT(members); i++) {
        OK(quorate_member_open(path(getenv("QUORATE_FIXTURE"), ids[i]), backend, &members[i]));
    }
    OK(quorate_member_committee(members[0], &committee));

    test_arguments();
    test_clients();
    test_collectors();
    test_runs();
    test_weights();

    // Whatever is still allocated after this is a leak.
    quorate_backend_free(backend);
    quorate_committee_free(committee);
    backend = NULL;
    committee = NULL;
    for (size_t i = 0; i < COUNT(members); i++) {
        quorate_member_free(members[i]);
        members[i] = NULL;
    }
    while (kept_count) {
        free(kept[--kept_count]);
    }
    printf("%d passed, 0 failed\n", tests_run);
    return 0;
}
