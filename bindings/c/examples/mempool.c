// A client encrypts a payment, and two of four members decrypt it.
//
//     cc mempool.c $(pkg-config --cflags --libs quorate) && ./a.out NEW_DIRECTORY

#include <quorate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(QuorateError *error) {
    if (error) {
        (void)fprintf(stderr, "error: %s\n", error->message);
        quorate_error_free(error);
        exit(1);
    }
}

static QuorateBytes text(const char *string) {
    return (QuorateBytes){(const uint8_t *)string, strlen(string)};
}

int main(int argc, char **argv) {
    if (argc != 2) {
        (void)fprintf(stderr, "usage: %s NEW_DIRECTORY\n", argv[0]);
        return 2;
    }

    // Four members in one process. Real ones come from `quorate setup`, or from a run over a log.
    QuorateBackend *backend;
    check(quorate_backend_software(&backend));
    QuorateKeySpec spec = {.name = "mempool", .scheme = "standard-encryption", .quorum = 2};
    const uint16_t weights[] = {1, 1, 1, 1};
    check(quorate_setup_local(argv[1], (QuorateU16List){weights, 4}, 1, (QuorateKeySpecList){&spec, 1},
                              backend));

    QuorateMember *members[2];
    for (int i = 0; i < 2; i++) {
        char directory[4096];
        (void)snprintf(directory, sizeof directory, "%s/%d", argv[1], i + 1);
        check(quorate_member_open(directory, backend, &members[i]));
    }

    // The client needs only the public key.
    QuorateCommittee *committee;
    QuoratePublicKey *public_key;
    check(quorate_member_committee(members[0], &committee));
    check(quorate_committee_public_key(committee, "mempool", &public_key));
    uint8_t ciphertext[1024];
    size_t len;
    QuorateBytes label = text("chain 7");
    QuorateBytes payment = text("pay 10 to account 4");
    check(quorate_encrypt(public_key, label, payment, (QuorateBuffer){ciphertext, sizeof ciphertext}, &len));

    // Once it is ordered, each member sends its share. Here all go to the first.
    QuorateInput input = {.data = {ciphertext, len}, .label = label};
    QuorateCollector *collectors[2];
    for (int i = 0; i < 2; i++) {
        QuorateKey *key;
        check(quorate_member_key(members[i], "mempool", QUORATE_DECRYPT, &key));
        check(quorate_collector_new(key, input, &collectors[i]));
        quorate_key_free(key);

        uint8_t share[1024];
        check(quorate_collector_share(collectors[i], (QuorateBuffer){share, sizeof share}, &len));
        check(quorate_collector_insert(collectors[0], (QuorateBytes){share, len}));
    }

    QuorateResult *result;
    check(quorate_collector_poll(collectors[0], &result));
    bool is_open = result && result->outputs.items[0].flaw == QUORATE_FLAW_NONE;
    if (is_open) {
        QuorateBytes plaintext = result->outputs.items[0].value;
        printf("decrypted: %.*s\n", (int)plaintext.len, (const char *)plaintext.data);
    }

    quorate_result_free(result);
    for (int i = 0; i < 2; i++) {
        quorate_collector_free(collectors[i]);
        quorate_member_free(members[i]);
    }
    quorate_public_key_free(public_key);
    quorate_committee_free(committee);
    quorate_backend_free(backend);
    return is_open ? 0 : 1;
}
