// What a client does with every scheme, and that it agrees with Rust.
#include "check.h"

#include <string.h>

static void a_committee_is_pinned_by_its_fingerprint(void) {
    QuorateBytes json = fixture("1/committee.json");
    QuorateBytes fingerprint = fixture("fingerprint");
    QuorateCommittee *pinned;
    FAILS(VERIFICATION, "trusted", quorate_committee_pin(json, flipped(fingerprint, 31), &pinned));
    FAILS(INVALID, "must have 32", quorate_committee_pin(json, (QuorateBytes){0}, &pinned));
    FAILS(INVALID, "committee", quorate_committee_pin((QuorateBytes){json.data, 99}, fingerprint, &pinned));
    OK(quorate_committee_pin(json, fingerprint, &pinned));

    QuorateBytes written;
    FETCH(written, quorate_committee_to_json, pinned);
    CHECK(equal(written, json));
    QuorateCommitteeInfo *info;
    OK(quorate_committee_info(pinned, &info));
    quorate_committee_free(pinned);
    CHECK(equal((QuorateBytes){info->fingerprint, sizeof info->fingerprint}, fingerprint));
    CHECK(info->epoch == 1 && info->size == 4 && info->faults == 1 && strcmp(info->enclave, "software") == 0);
    CHECK(info->members.len == 4 && info->members.items[3].id == 4 && info->left_out.len == 0);
    quorate_committee_info_free(info);
}

static void decrypts(const char *name, const QuoratePublicKey *key) {
    QuorateInput input = {.label = text("chain 7")};
    FETCH(input.data, quorate_encrypt, key, input.label, text("pay 10"));
    OK(quorate_check_ciphertext(key, input.label, input.data));
    FAILS(MALFORMED, "label", quorate_check_ciphertext(key, text("chain 8"), input.data));
    FAILS(UNSUPPORTED, "no signature key", quorate_verify_signature(key, input.label, input.data));

    QuorateResult *result = combine(members, 3, name, QUORATE_DECRYPT, input);
    CHECK(result && result->outputs.len == 1 && equal(result->outputs.items[0].value, text("pay 10")));
    QuorateBytes opening = result->outputs.items[0].witness;
    CHECK((opening.len == 0) == (strstr(name, "common") != NULL));
    if (opening.len) {
        QuorateResult *again;
        FAILS(VERIFICATION, "opening",
              quorate_decrypt_with(key, input.label, input.data, flipped(opening, 0), &again));
        OK(quorate_decrypt_with(key, input.label, input.data, opening, &again));
        CHECK(equal(again->outputs.items[0].value, text("pay 10")));
        quorate_result_free(again);
    }
    quorate_result_free(result);
}

static void signs(const char *name, const QuoratePublicKey *key) {
    QuorateResult *result = combine(members, 3, name, QUORATE_SIGN, (QuorateInput){.data = text("block 7")});
    CHECK(result);
    QuorateBytes signature = result->outputs.items[0].value;
    OK(quorate_verify_signature(key, text("block 7"), signature));
    FAILS(VERIFICATION, "signature", quorate_verify_signature(key, text("block 8"), signature));
    FAILS(UNSUPPORTED, "no encryption key", quorate_check_ciphertext(key, text(""), signature));
    quorate_result_free(result);
}

static void tosses(const char *name, const QuoratePublicKey *key) {
    QuorateInput toss = {.label = text("chain 7"), .number = 7};
    QuorateResult *result = combine(members, 3, name, QUORATE_COIN, toss);
    QuorateResult *others = combine(members + 1, 3, name, QUORATE_COIN, toss);
    CHECK(result && others && equal(result->outputs.items[0].value, others->outputs.items[0].value));
    QuorateBytes proof = result->outputs.items[0].witness;
    CHECK((proof.len > 0) == (strstr(name, "bls") != NULL));
    if (proof.len) {
        QuorateBytes coin;
        FETCH(coin, quorate_verify_coin, key, toss.label, 7, proof);
        CHECK(equal(coin, result->outputs.items[0].value));
        FAILS(VERIFICATION, "proof",
              quorate_verify_coin(key, toss.label, 8, proof, room(coin.len), &coin.len));
    }
    quorate_result_free(result);
    quorate_result_free(others);
}

static void every_scheme_gives_a_result_that_its_public_key_accepts(void) {
    QuorateCommitteeInfo *info;
    OK(quorate_committee_info(committee, &info));
    CHECK(info->keys.len >= 17);
    for (size_t i = 0; i < info->keys.len; i++) {
        QuorateKeySpec spec = info->keys.items[i];
        QuoratePublicKey *key;
        QuorateBytes published;
        OK(quorate_committee_public_key(committee, spec.name, &key));
        FETCH(published, quorate_public_key_to_bytes, key);
        quorate_public_key_free(key);
        OK(quorate_public_key_parse(published, &key));

        QuorateBuffer raw = room(published.len);
        size_t len;
        OK(quorate_public_key_raw(key, raw, &len));
        CHECK(
            equal((QuorateBytes){raw.data, len}, (QuorateBytes){published.data + published.len - len, len}));
        if (strstr(spec.scheme, "encryption")) {
            decrypts(spec.name, key);
        } else if (strstr(spec.scheme, "coin")) {
            tosses(spec.name, key);
        } else {
            signs(spec.name, key);
        }
        quorate_public_key_free(key);
    }
    quorate_committee_info_free(info);
}

static void results_are_those_of_rust(void) {
    QuorateInput ciphertext = {.data = fixture("ciphertext"), .label = text("chain 7")};
    QuorateResult *result = combine(members, 3, "split-encryption", QUORATE_DECRYPT, ciphertext);
    CHECK(result && equal(result->outputs.items[0].value, text("pay 10")));
    quorate_result_free(result);

    result = combine(members, 3, "split-coin-bls", QUORATE_COIN,
                     (QuorateInput){.label = text("chain 7"), .number = 7});
    CHECK(result && equal(result->outputs.items[0].value, fixture("coin")));
    uint64_t pick;
    OK(quorate_coin_pick(result->outputs.items[0].value, 1000000, &pick));
    QuorateBytes expected = fixture("coin.pick");
    CHECK(expected.len == sizeof pick);
    for (size_t i = 0; i < expected.len; i++) {
        CHECK(expected.data[i] == (uint8_t)(pick >> (56 - 8 * i)));
    }
    quorate_result_free(result);
}

void test_clients(void) {
    RUN(a_committee_is_pinned_by_its_fingerprint);
    RUN(every_scheme_gives_a_result_that_its_public_key_accepts);
    RUN(results_are_those_of_rust);
}
