// Null pointers, short buffers and other mistakes of a caller.
#include "check.h"

#include <stdlib.h>
#include <string.h>

#define IS_NULL(name, call) FAILS(NULL, "`" name "`", call)

static const QuorateBytes null_bytes = {NULL, 32};
static const uint16_t one = 1;
static const QuorateU16List alone = {&one, 1};
static const QuorateBytes some = {(const uint8_t *)"thirty-two bytes, and no more...", 32};

static void a_null_pointer_for_a_member_or_client_is_an_error(void) {
    QuorateBackend *new_backend;
    QuorateCommittee *new_committee;
    QuorateCommitteeInfo *info;
    QuorateMember *member;
    QuorateKey *key;
    QuoratePublicKey *public_key;
    QuorateResult *result;
    QuorateBuffer buffer = room(64);
    size_t len;
    uint16_t id;
    uint64_t number;

    IS_NULL("out", quorate_backend_software(NULL));
    IS_NULL("passphrase", quorate_backend_software_with_passphrase(null_bytes, &new_backend));
    IS_NULL("image", quorate_backend_sgx(NULL, &new_backend));

    IS_NULL("json", quorate_committee_pin(null_bytes, some, &new_committee));
    IS_NULL("fingerprint", quorate_committee_pin(some, null_bytes, &new_committee));
    IS_NULL("json", quorate_committee_parse(null_bytes, &new_committee));
    IS_NULL("trusted", quorate_committee_follow(NULL, some, some, &new_committee));
    IS_NULL("json", quorate_committee_follow(committee, null_bytes, some, &new_committee));
    IS_NULL("proof", quorate_committee_follow(committee, some, null_bytes, &new_committee));
    IS_NULL("committee", quorate_committee_to_json(NULL, buffer, &len));
    IS_NULL("buffer", quorate_committee_to_json(committee, (QuorateBuffer){NULL, 1 << 20}, &len));
    IS_NULL("len", quorate_committee_to_json(committee, buffer, NULL));
    IS_NULL("committee", quorate_committee_info(NULL, &info));
    IS_NULL("committee", quorate_committee_verify_evidence(NULL, some, &id));
    IS_NULL("evidence", quorate_committee_verify_evidence(committee, null_bytes, &id));
    IS_NULL("committee", quorate_committee_key(NULL, "votes", QUORATE_SIGN, &key));
    IS_NULL("name", quorate_committee_key(committee, NULL, QUORATE_SIGN, &key));
    IS_NULL("committee", quorate_committee_public_key(NULL, "votes", &public_key));
    IS_NULL("name", quorate_committee_public_key(committee, NULL, &public_key));

    QuorateKeySpec spec = {.name = "votes", .quorum = 1};
    IS_NULL("directory", quorate_setup_local(NULL, alone, 0, (QuorateKeySpecList){0}, backend));
    IS_NULL("weights",
            quorate_setup_local("never", (QuorateU16List){NULL, 1}, 0, (QuorateKeySpecList){0}, backend));
    IS_NULL("keys", quorate_setup_local("never", alone, 0, (QuorateKeySpecList){NULL, 1}, backend));
    IS_NULL("scheme", quorate_setup_local("never", alone, 0, (QuorateKeySpecList){&spec, 1}, backend));
    IS_NULL("backend", quorate_setup_local("never", alone, 0, (QuorateKeySpecList){0}, NULL));
    IS_NULL("directory", quorate_member_open(NULL, backend, &member));
    IS_NULL("backend", quorate_member_open("never", NULL, &member));
    IS_NULL("member", quorate_member_id(NULL, &id));
    IS_NULL("out", quorate_member_id(members[0], NULL));
    IS_NULL("member", quorate_member_committee(NULL, &new_committee));
    IS_NULL("member", quorate_member_convict(NULL, some, &id));
    IS_NULL("evidence", quorate_member_convict(members[0], null_bytes, &id));
    IS_NULL("member", quorate_member_key(NULL, "votes", QUORATE_SIGN, &key));
    IS_NULL("key", quorate_key_exclude(NULL, 1));
    IS_NULL("directory", quorate_retire(NULL, committee, some));
    IS_NULL("successor", quorate_retire("never", NULL, some));
    IS_NULL("proof", quorate_retire("never", committee, null_bytes));

    IS_NULL("bytes", quorate_public_key_parse(null_bytes, &public_key));
    IS_NULL("key", quorate_public_key_to_bytes(NULL, buffer, &len));
    IS_NULL("key", quorate_public_key_raw(NULL, buffer, &len));
    IS_NULL("key", quorate_encrypt(NULL, some, some, buffer, &len));
    IS_NULL("key", quorate_check_ciphertext(NULL, some, some));
    IS_NULL("key", quorate_decrypt_with(NULL, some, some, some, &result));
    IS_NULL("key", quorate_verify_signature(NULL, some, some));
    IS_NULL("key", quorate_verify_coin(NULL, some, 1, some, buffer, &len));
    IS_NULL("coin", quorate_coin_pick(null_bytes, 2, &number));
    OK(quorate_committee_public_key(committee, "split-encryption", &public_key));
    IS_NULL("label", quorate_encrypt(public_key, null_bytes, some, buffer, &len));
    IS_NULL("plaintext", quorate_encrypt(public_key, some, null_bytes, buffer, &len));
    IS_NULL("ciphertext", quorate_check_ciphertext(public_key, some, null_bytes));
    IS_NULL("opening", quorate_decrypt_with(public_key, some, some, null_bytes, &result));
    quorate_public_key_free(public_key);
}

static void a_null_pointer_for_a_collector_is_an_error(void) {
    QuorateCollector *collector;
    QuorateKey *key;
    QuorateResult *result;
    QuorateBuffer buffer = room(64);
    size_t len;
    uint16_t id;
    OK(quorate_member_key(members[0], "split-signature", QUORATE_SIGN, &key));

    QuorateInput input = {.data = null_bytes};
    IS_NULL("key", quorate_collector_new(NULL, input, &collector));
    IS_NULL("data", quorate_collector_new(key, input, &collector));
    IS_NULL("key", quorate_collector_new_batch(NULL, (QuorateInputList){0}, &collector));
    IS_NULL("inputs", quorate_collector_new_batch(key, (QuorateInputList){NULL, 1}, &collector));
    IS_NULL("data", quorate_collector_new_batch(key, (QuorateInputList){&input, 1}, &collector));
    IS_NULL("collector", quorate_collector_share(NULL, buffer, &len));
    IS_NULL("collector", quorate_collector_insert(NULL, some));
    IS_NULL("collector", quorate_collector_poll(NULL, &result));
    IS_NULL("collector", quorate_collector_verify(NULL, some, &id));
    IS_NULL("collector", quorate_collector_set_budget(NULL, 1));
    IS_NULL("collector", quorate_collector_request_id(NULL, buffer, &len));
    IS_NULL("share", quorate_share_request_id(null_bytes, buffer, &len));

    // No bytes need no pointer.
    OK(quorate_collector_new(key, (QuorateInput){0}, &collector));
    IS_NULL("share", quorate_collector_insert(collector, null_bytes));
    IS_NULL("out", quorate_collector_poll(collector, NULL));
    quorate_collector_free(collector);
    quorate_key_free(key);
}

static void a_null_pointer_for_a_run_is_an_error(void) {
    QuorateIdentity *identity;
    QuorateRoster *roster;
    QuorateApportionment *shared;
    QuorateLedger *ledger;
    QuorateCommittee *made;
    QuorateRun *run;
    QuorateAction *action;
    QuorateStatus status;
    QuorateBuffer buffer = room(64);
    size_t len;
    bool is_finished;

    IS_NULL("seed", quorate_identity_from_seed(null_bytes, &identity));
    IS_NULL("path", quorate_identity_read(NULL, (QuorateBytes){0}, &identity));
    IS_NULL("identity", quorate_identity_public_key(NULL, buffer, &len));
    IS_NULL("stakes", quorate_apportion((QuorateU64List){NULL, 1}, 1, 0, &shared));
    IS_NULL("draft", quorate_roster_new(NULL, &roster));
    IS_NULL("name", quorate_roster_new(&(QuorateDraft){0}, &roster));
    IS_NULL("kind", quorate_roster_new(&(QuorateDraft){.name = "a"}, &roster));
    IS_NULL("roster", quorate_roster_id(NULL, buffer, &len));
    IS_NULL("roster", quorate_ledger_new(NULL, NULL, &ledger));
    IS_NULL("ledger", quorate_ledger_check(NULL, some));
    IS_NULL("ledger", quorate_ledger_finalize(NULL, 1, (QuorateBytesList){0}));
    IS_NULL("entry", quorate_ledger_finalize(NULL, 1, (QuorateBytesList){&null_bytes, 1}));
    IS_NULL("ledger", quorate_ledger_status(NULL, &status));
    IS_NULL("ledger", quorate_ledger_committee(NULL, &made));
    IS_NULL("ledger", quorate_ledger_succession(NULL, buffer, &len));
    IS_NULL("ledger", quorate_ledger_max_entry_len(NULL, &len));
    IS_NULL("options", quorate_run_start(NULL, &run));
    IS_NULL("roster", quorate_run_start(&(QuorateRunOptions){0}, &run));
    IS_NULL("run", quorate_run_finalize(NULL, 1, (QuorateBytesList){0}));
    IS_NULL("entries", quorate_run_finalize(NULL, 1, (QuorateBytesList){NULL, 1}));
    IS_NULL("run", quorate_run_receive(NULL, some));
    IS_NULL("run", quorate_run_poll(NULL, &action));
    IS_NULL("run", quorate_run_is_finished(NULL, &is_finished));
    IS_NULL("directory", quorate_erase_run_file(NULL));
}

static void freeing_null_does_nothing(void) {
    quorate_action_free(NULL);
    quorate_apportionment_free(NULL);
    quorate_backend_free(NULL);
    quorate_collector_free(NULL);
    quorate_committee_free(NULL);
    quorate_committee_info_free(NULL);
    quorate_error_free(NULL);
    quorate_identity_free(NULL);
    quorate_key_free(NULL);
    quorate_ledger_free(NULL);
    quorate_member_free(NULL);
    quorate_public_key_free(NULL);
    quorate_result_free(NULL);
    quorate_roster_free(NULL);
    quorate_run_free(NULL);
}

static void a_short_buffer_is_left_as_it_was(void) {
    QuorateBytes json;
    FETCH(json, quorate_committee_to_json, committee);
    QuorateBuffer buffer = room(json.len - 1);
    memset(buffer.data, 7, buffer.capacity);
    size_t len;
    FAILS(SHORT_BUFFER, "are needed", quorate_committee_to_json(committee, buffer, &len));
    CHECK(len == json.len);
    for (size_t i = 0; i < buffer.capacity; i++) {
        CHECK(buffer.data[i] == 7);
    }
}

static void a_wrong_argument_is_named_and_clears_the_output(void) {
    QuorateKey *key = (QuorateKey *)&key;
    FAILS(UNKNOWN_KEY, "split-coin", quorate_member_key(members[0], "nothing", QUORATE_SIGN, &key));
    CHECK(!key);
    FAILS(INVALID, "UTF-8", quorate_member_key(members[0], "\xff", QUORATE_SIGN, &key));
    FAILS(INVALID, "purpose", quorate_member_key(members[0], "split-coin", 0, &key));
    FAILS(UNSUPPORTED, "cannot sign", quorate_member_key(members[0], "split-coin", QUORATE_SIGN, &key));

    QuorateCollector *collector;
    OK(quorate_member_key(members[0], "split-signature", QUORATE_SIGN, &key));
    FAILS(INVALID, "label", quorate_collector_new(key, (QuorateInput){.label = some}, &collector));
    FAILS(INVALID, "number", quorate_collector_new(key, (QuorateInput){.number = 1}, &collector));
    QuorateInput endless = {.data = {some.data, SIZE_MAX}};
    FAILS(INVALID, "length", quorate_collector_new(key, endless, &collector));
    QuorateInputList too_long = {&endless, SIZE_MAX / 8};
    FAILS(INVALID, "length", quorate_collector_new_batch(key, too_long, &collector));
    size_t huge = (16 << 20) + 1;
    QuorateInput large = {.data = {memset(room(huge).data, 0, huge), huge}};
    FAILS(LIMIT, "too many", quorate_collector_new(key, large, &collector));
    quorate_key_free(key);
    OK(quorate_member_key(members[0], "split-coin", QUORATE_COIN, &key));
    FAILS(INVALID, "data", quorate_collector_new(key, (QuorateInput){.data = some}, &collector));
    quorate_key_free(key);

    QuorateMember *member;
    QuorateIdentity *identity;
    uint64_t number;
    FAILS(NOT_FOUND, "nowhere", quorate_member_open("nowhere", backend, &member));
    FAILS(INVALID, "empty", quorate_member_open("", backend, &member));
    FAILS(INVALID, "must have 32", quorate_identity_from_seed(text("short"), &identity));
    FAILS(INVALID, "choices", quorate_coin_pick(some, 0, &number));
}

static void keys_under_a_passphrase_open_only_with_it(void) {
    QuorateBackend *locked;
    QuorateMember *member;
    QuorateKeySpec spec = {.name = "votes", .scheme = "standard-signature", .quorum = 1};
    OK(quorate_backend_software_with_passphrase(text("correct horse"), &locked));
    OK(quorate_setup_local("locked", alone, 0, (QuorateKeySpecList){&spec, 1}, locked));
    FAILS(ENCLAVE, "passphrase", quorate_member_open("locked/1", backend, &member));
    OK(quorate_member_open("locked/1", locked, &member));
    quorate_backend_free(locked);
    quorate_member_free(member);
}

static void an_identity_file_gives_the_key_of_its_seed(void) {
    QuorateIdentity *from_file;
    QuorateIdentity *from_seed;
    QuorateBytes keys[2];
    OK(quorate_identity_read(path(getenv("QUORATE_FIXTURE"), "identity.pem"), (QuorateBytes){0}, &from_file));
    OK(quorate_identity_from_seed((QuorateBytes){memset(room(32).data, 1, 32), 32}, &from_seed));
    FETCH(keys[0], quorate_identity_public_key, from_file);
    FETCH(keys[1], quorate_identity_public_key, from_seed);
    CHECK(equal(keys[0], keys[1]));
    quorate_identity_free(from_file);
    quorate_identity_free(from_seed);
}

void test_arguments(void) {
    RUN(a_null_pointer_for_a_member_or_client_is_an_error);
    RUN(a_null_pointer_for_a_collector_is_an_error);
    RUN(a_null_pointer_for_a_run_is_an_error);
    RUN(freeing_null_does_nothing);
    RUN(a_short_buffer_is_left_as_it_was);
    RUN(a_wrong_argument_is_named_and_clears_the_output);
    RUN(keys_under_a_passphrase_open_only_with_it);
    RUN(an_identity_file_gives_the_key_of_its_seed);
}
