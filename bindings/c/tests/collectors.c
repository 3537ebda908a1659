// Collectors among bad shares, malformed ciphertexts and threads.
#include "check.h"

#include <pthread.h>
#include <string.h>

static const QuorateInput block = {.data = {(const uint8_t *)"block 7", 7}};

static QuorateBytes vote(size_t member) {
    return share_of(members[member], "split-signature", QUORATE_SIGN, block);
}

static void a_bad_share_is_refused_and_the_collector_goes_on(void) {
    QuorateCollector *collector = start(members[0], "split-signature", QUORATE_SIGN, block);
    QuorateBytes other =
        share_of(members[1], "split-signature", QUORATE_SIGN, (QuorateInput){.data = text("block 8")});
    QuorateError *error = quorate_collector_insert(collector, other);
    CHECK(error && error->member == 2);
    FAILS(SHARE, "another input", error);
    FAILS(SHARE, "share", quorate_collector_insert(collector, text("junk")));

    QuorateBytes ids[3];
    FETCH(ids[0], quorate_collector_request_id, collector);
    FETCH(ids[1], quorate_share_request_id, vote(2));
    FETCH(ids[2], quorate_share_request_id, other);
    CHECK(equal(ids[0], ids[1]) && !equal(ids[0], ids[2]));

    uint16_t member;
    OK(quorate_collector_verify(collector, vote(2), &member));
    CHECK(member == 3);
    FAILS(SHARE, "wrong", quorate_collector_verify(collector, fixture("split-signature.wrong"), &member));
    CHECK(member == 0);

    QuorateResult *result;
    for (size_t i = 0; i < 3; i++) {
        OK(quorate_collector_poll(collector, &result));
        CHECK(!result);
        OK(quorate_collector_insert(collector, vote(i)));
    }
    for (int again = 0; again < 2; again++) {
        OK(quorate_collector_poll(collector, &result));
        CHECK(result && result->outputs.items[0].value.len > 0);
        quorate_result_free(result);
    }
    quorate_collector_free(collector);
}

static void an_observer_convicts_a_broken_enclave_and_then_ignores_it(void) {
    QuorateKey *key;
    QuorateCollector *collector;
    QuorateResult *result;
    QuorateBytes wrong = fixture("split-signature.wrong");
    size_t len;
    OK(quorate_committee_key(committee, "split-signature", QUORATE_SIGN, &key));
    OK(quorate_collector_new(key, block, &collector));
    FAILS(NO_ENCLAVE, "enclave", quorate_collector_share(collector, room(1024), &len));
    OK(quorate_collector_insert(collector, wrong));
    for (size_t i = 0; i < 3; i++) {
        OK(quorate_collector_insert(collector, vote(i)));
        OK(quorate_collector_poll(collector, &result));
    }
    quorate_collector_free(collector);
    CHECK(result && result->bad_shares.len == 1);
    QuorateBadShare bad = result->bad_shares.items[0];
    CHECK(bad.member == 4 && strstr(bad.reason, "wrong"));

    uint16_t culprit;
    FAILS(
        VERIFICATION, "evidence",
        quorate_committee_verify_evidence(committee, flipped(bad.evidence, bad.evidence.len - 9), &culprit));
    OK(quorate_committee_verify_evidence(committee, bad.evidence, &culprit));
    CHECK(culprit == 4);
    OK(quorate_key_exclude(key, culprit));
    OK(quorate_collector_new(key, block, &collector));
    FAILS(SHARE, "excluded", quorate_collector_insert(collector, wrong));
    quorate_collector_free(collector);
    quorate_result_free(result);
    quorate_key_free(key);
}

static void a_search_without_budget_is_undecided_until_it_gets_more(void) {
    QuorateCollector *collector = start(members[0], "combinatorial", QUORATE_SIGN, block);
    QuorateResult *result;
    OK(quorate_collector_set_budget(collector, 0));
    OK(quorate_collector_insert(collector, fixture("combinatorial.wrong")));
    for (size_t i = 0; i < 2; i++) {
        OK(quorate_collector_insert(collector, share_of(members[i], "combinatorial", QUORATE_SIGN, block)));
    }
    quorate_error_free(quorate_collector_poll(collector, &result));
    OK(quorate_collector_insert(collector, share_of(members[2], "combinatorial", QUORATE_SIGN, block)));
    FAILS(UNDECIDED, "budget", quorate_collector_poll(collector, &result));
    OK(quorate_collector_set_budget(collector, 10));
    OK(quorate_collector_poll(collector, &result));
    CHECK(result);
    quorate_result_free(result);
    quorate_collector_free(collector);
}

static void a_batch_gives_each_ciphertext_its_own_outcome(void) {
    QuorateBytes label = text("chain 7");
    QuorateInput inputs[] = {{.data = fixture("ciphertext"), .label = label},
                             {.data = text("junk"), .label = label},
                             {.data = fixture("ciphertext"), .label = text("chain 8")},
                             {.data = fixture("ciphertext.seed"), .label = label}};
    QuorateCollector *collectors[4];
    for (size_t i = 0; i < COUNT(collectors); i++) {
        QuorateKey *key;
        OK(quorate_member_key(members[i], "split-encryption", QUORATE_DECRYPT, &key));
        OK(quorate_collector_new_batch(key, (QuorateInputList){inputs, COUNT(inputs)}, &collectors[i]));
        quorate_key_free(key);
        QuorateBytes share;
        FETCH(share, quorate_collector_share, collectors[i]);
        OK(quorate_collector_insert(collectors[0], share));
    }
    QuorateResult *result;
    OK(quorate_collector_poll(collectors[0], &result));
    CHECK(result && result->outputs.len == 4);
    const QuorateOutput *outputs = result->outputs.items;
    CHECK(outputs[0].flaw == QUORATE_FLAW_NONE && equal(outputs[0].value, text("pay 10")));
    CHECK(outputs[1].flaw == QUORATE_FLAW_ENCODING && outputs[1].value.len == 0);
    CHECK(outputs[2].flaw == QUORATE_FLAW_LABEL && outputs[3].flaw == QUORATE_FLAW_SEED);

    // The proof convinces another collector.
    for (size_t i = 0; i < result->proof.len; i++) {
        OK(quorate_collector_insert(collectors[1], result->proof.items[i]));
    }
    quorate_result_free(result);
    OK(quorate_collector_poll(collectors[1], &result));
    CHECK(result && result->outputs.items[3].flaw == QUORATE_FLAW_SEED);
    quorate_result_free(result);
    for (size_t i = 0; i < COUNT(collectors); i++) {
        quorate_collector_free(collectors[i]);
    }
}

static void a_malformed_ciphertext_is_done_with_no_share(void) {
    QuorateInput junk = {.data = text("junk")};
    QuorateCollector *collector = start(members[0], "standard-encryption", QUORATE_DECRYPT, junk);
    QuorateResult *result;
    size_t len;
    FAILS(MALFORMED, "malformed", quorate_collector_share(collector, room(1024), &len));
    OK(quorate_collector_poll(collector, &result));
    CHECK(result && result->outputs.items[0].flaw == QUORATE_FLAW_ENCODING);
    quorate_result_free(result);
    quorate_collector_free(collector);
}

typedef struct {
    pthread_t thread;
    QuorateCollector *collector;
    QuorateBytes share;
    QuorateResult *result;
} Voter;

static void *deliver(void *argument) {
    Voter *voter = argument;
    OK(quorate_collector_insert(voter->collector, voter->share));
    OK(quorate_collector_poll(voter->collector, &voter->result));
    return NULL;
}

static void threads_share_a_collector(void) {
    QuorateCollector *collector = start(members[0], "split-signature", QUORATE_SIGN, block);
    Voter voters[4];
    for (size_t i = 0; i < COUNT(voters); i++) {
        voters[i] = (Voter){.collector = collector, .share = vote(i)};
    }
    for (size_t i = 0; i < COUNT(voters); i++) {
        CHECK(pthread_create(&voters[i].thread, NULL, deliver, &voters[i]) == 0);
    }
    int results = 0;
    for (size_t i = 0; i < COUNT(voters); i++) {
        CHECK(pthread_join(voters[i].thread, NULL) == 0);
        results += voters[i].result != NULL;
        quorate_result_free(voters[i].result);
    }
    // The third and the fourth to insert both find a quorum.
    CHECK(results >= 2);
    quorate_collector_free(collector);
}

void test_collectors(void) {
    RUN(a_bad_share_is_refused_and_the_collector_goes_on);
    RUN(an_observer_convicts_a_broken_enclave_and_then_ignores_it);
    RUN(a_search_without_budget_is_undecided_until_it_gets_more);
    RUN(a_batch_gives_each_ciphertext_its_own_outcome);
    RUN(a_malformed_ciphertext_is_done_with_no_share);
    RUN(threads_share_a_collector);
}
