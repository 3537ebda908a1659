// Set-up and handover, with an array for a chain. Operator `i` is member `i + 1`.
#include "check.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { OPERATORS = 5, UNTIL = 40 };

static QuorateIdentity *identities[OPERATORS];
static QuorateSeat seats[OPERATORS];

// The common key makes the members send letters.
static const QuorateKeySpec keys[] = {{.name = "votes", .scheme = "standard-signature", .quorum = 3},
                                      {.name = "mempool", .scheme = "common-encryption", .quorum = 2}};

typedef struct {
    QuorateRunOptions options;
    QuorateRun *run;
    QuorateActionKind end;
} Operator;

typedef struct {
    QuorateRoster *roster;
    QuorateLedger *ledger;
    Operator operators[OPERATORS];
    uint64_t height;
    QuorateBytes entries[UNTIL + 2][4 * OPERATORS];
    size_t counts[UNTIL + 2];
} Chain;

// A first committee of members 1 to 4.
static QuorateDraft draft(const char *name) {
    return (QuorateDraft){.name = name,
                          .chain = "chain 7",
                          .start = (uint64_t)time(NULL),
                          .patience = 4,
                          .until = UNTIL,
                          .faults = 1,
                          .policy = {.kind = "software"},
                          .members = {seats, 4},
                          .keys = {keys, COUNT(keys)},
                          .exposed_keys = true};
}

static Chain open_chain(QuorateDraft from, const QuorateCommittee *previous) {
    Chain chain = {0};
    OK(quorate_roster_new(&from, &chain.roster));
    OK(quorate_ledger_new(chain.roster, previous, &chain.ledger));
    const char *directories[] = {"1", "2", "3", "4", "5"};
    for (size_t i = 0; i < OPERATORS; i++) {
        chain.operators[i].options = (QuorateRunOptions){.roster = chain.roster,
                                                         .identity = identities[i],
                                                         .backend = backend,
                                                         .directory = path(from.name, directories[i]),
                                                         .previous = previous};
    }
    return chain;
}

static void close_chain(Chain *chain) {
    for (size_t i = 0; i < OPERATORS; i++) {
        quorate_run_free(chain->operators[i].run);
    }
    quorate_ledger_free(chain->ledger);
    quorate_roster_free(chain->roster);
}

static const char *run_file(const Operator *op) {
    QuorateBuffer name = room(strlen(op->options.directory) + sizeof ".run");
    (void)snprintf((char *)name.data, name.capacity, "%s.run", op->options.directory);
    return (const char *)name.data;
}

static QuorateBytesList block(const Chain *chain, uint64_t height) {
    return (QuorateBytesList){chain->entries[height], chain->counts[height]};
}

// Starts an operator, after a crash if it was running.
static void restart(Chain *chain, size_t i) {
    Operator *op = &chain->operators[i];
    quorate_run_free(op->run);
    OK(quorate_run_start(&op->options, &op->run));
    for (uint64_t height = 1; height <= chain->height; height++) {
        OK(quorate_run_finalize(op->run, height, block(chain, height)));
    }
}

static void act(Chain *chain, Operator *op, const QuorateAction *action) {
    if (action->kind == QUORATE_ACTION_KIND_POST) {
        OK(quorate_ledger_check(chain->ledger, action->bytes));
        FAILS(ENTRY, "did not sign",
              quorate_ledger_check(chain->ledger, flipped(action->bytes, action->bytes.len - 40)));
        size_t most;
        OK(quorate_ledger_max_entry_len(chain->ledger, &most));
        size_t *count = &chain->counts[chain->height + 1];
        CHECK(action->bytes.len <= most && *count < COUNT(chain->entries[0]));
        chain->entries[chain->height + 1][(*count)++] = copy(action->bytes);
    } else if (action->kind == QUORATE_ACTION_KIND_SEND) {
        QuorateRun *recipient = chain->operators[action->to - 1].run;
        if (recipient) {
            OK(quorate_run_receive(recipient, text("junk")));
            OK(quorate_run_receive(recipient, action->bytes));
        }
    } else if (action->kind != QUORATE_ACTION_KIND_EVENT) {
        op->end = action->kind;
        CHECK(!exists(run_file(op)));
        CHECK((action->kind == QUORATE_ACTION_KIND_ABANDONED) == (strstr(action->text, "member 4") != NULL));
    }
}

// Polls every operator and, unless all are finished, makes a block. Gives whether it did.
static bool step(Chain *chain) {
    bool are_finished = true;
    for (Operator *op = chain->operators; op < chain->operators + OPERATORS; op++) {
        if (!op->run) {
            continue;
        }
        QuorateAction *action;
        for (OK(quorate_run_poll(op->run, &action)); action; OK(quorate_run_poll(op->run, &action))) {
            act(chain, op, action);
            quorate_action_free(action);
        }
        bool is_finished;
        OK(quorate_run_is_finished(op->run, &is_finished));
        are_finished &= is_finished;
    }
    if (are_finished) {
        return false;
    }
    CHECK(++chain->height <= UNTIL);
    OK(quorate_ledger_finalize(chain->ledger, chain->height, block(chain, chain->height)));
    for (Operator *op = chain->operators; op < chain->operators + OPERATORS; op++) {
        if (op->run) {
            OK(quorate_run_finalize(op->run, chain->height, block(chain, chain->height)));
        }
    }
    return true;
}

static QuorateStatus status(const Chain *chain) {
    QuorateStatus found;
    OK(quorate_ledger_status(chain->ledger, &found));
    return found;
}

static QuorateCommittee *set_up(const char *name, QuorateMember **opened) {
    Chain chain = open_chain(draft(name), NULL);
    QuorateRun *stranger;
    FAILS(NOT_IN_ROSTER, "roster", quorate_run_start(&chain.operators[4].options, &stranger));
    CHECK(!exists(run_file(&chain.operators[4])));
    for (size_t i = 0; i < 4; i++) {
        restart(&chain, i);
    }
    // Member 2 crashes after every block, and once more when all is done.
    while (step(&chain)) {
        restart(&chain, 1);
    }
    restart(&chain, 1);
    CHECK(!step(&chain) && status(&chain) == QUORATE_STATUS_SUCCEEDED);
    for (size_t i = 0; i < 4; i++) {
        CHECK(chain.operators[i].end == QUORATE_ACTION_KIND_STORED);
        OK(quorate_member_open(chain.operators[i].options.directory, backend, &opened[i]));
    }
    QuorateCommittee *made;
    OK(quorate_ledger_committee(chain.ledger, &made));
    close_chain(&chain);
    return made;
}

static void keys_pass_to_a_new_committee_across_crashes(void) {
    QuorateMember *old_members[4];
    QuorateCommittee *old = set_up("first", old_members);
    QuorateCommitteeInfo *info;
    QuoratePublicKey *mempool;
    QuorateInput payment = {.label = text("chain 7")};
    OK(quorate_committee_info(old, &info));
    OK(quorate_committee_public_key(old, "mempool", &mempool));
    FETCH(payment.data, quorate_encrypt, mempool, payment.label, text("pay 10"));

    // Member 1 leaves, member 5 joins, and the quorum of a key falls.
    QuorateKeySpec lower[] = {keys[0], keys[1]};
    lower[0].quorum = 2;
    QuorateDraft next = draft("second");
    next.previous = (QuorateBytes){info->fingerprint, sizeof info->fingerprint};
    next.members.items = seats + 1;
    next.leaving = (QuorateU16List){&seats[0].id, 1};
    next.keys.items = lower;
    Chain chain = open_chain(next, old);
    for (size_t i = 0; i < 4; i++) {
        QuorateRunOptions *options = &chain.operators[i].options;
        options->previous_member = members[i];
        FAILS(INVALID, "previous", quorate_run_start(options, &chain.operators[i].run));
        options->previous_member = old_members[i];
        FAILS(CONSENT, "consent", quorate_run_start(options, &chain.operators[i].run));
        options->consent.lower_quorum = true;
        restart(&chain, i);
    }
    restart(&chain, 4);
    while (status(&chain) == QUORATE_STATUS_OPEN) {
        CHECK(step(&chain));
    }

    // The old members store their keys and crash, and their signatures of the succession are lost.
    for (size_t i = 1; i < 4; i++) {
        QuorateAction *action;
        for (OK(quorate_run_poll(chain.operators[i].run, &action)); action;
             OK(quorate_run_poll(chain.operators[i].run, &action))) {
            quorate_action_free(action);
        }
        restart(&chain, i);
    }
    size_t len;
    OK(quorate_ledger_succession(chain.ledger, (QuorateBuffer){0}, &len));
    CHECK(len == 0);
    while (step(&chain)) {
    }
    CHECK(chain.operators[0].end == QUORATE_ACTION_KIND_NO_KEYS && !exists("second/1"));

    // A client follows the proof.
    QuorateCommittee *made;
    QuorateCommittee *followed;
    QuorateBytes json;
    QuorateBytes proof;
    OK(quorate_ledger_committee(chain.ledger, &made));
    FETCH(json, quorate_committee_to_json, made);
    FETCH(proof, quorate_ledger_succession, chain.ledger);
    QuorateBytes forged = flipped(proof, proof.len - 40);
    FAILS(VERIFICATION, "succession", quorate_committee_follow(old, json, forged, &followed));
    FAILS(VERIFICATION, "succession", quorate_committee_follow(committee, json, proof, &followed));
    OK(quorate_committee_follow(old, json, proof, &followed));

    // Only the proof erases keys, and only the old ones.
    FAILS(VERIFICATION, "succession", quorate_retire("first/1", made, forged));
    FAILS(VERIFICATION, "succession", quorate_retire("second/2", made, proof));
    OK(quorate_erase_run_file("first/1"));
    CHECK(exists("first/1/keys.sealed"));
    OK(quorate_retire("first/1", made, proof));
    CHECK(!exists("first/1/keys.sealed"));

    QuorateRunOptions misplaced = chain.operators[1].options;
    misplaced.directory = "first/2";
    QuorateRun *run;
    FAILS(INVALID, "another run", quorate_run_start(&misplaced, &run));

    QuorateMember *new_members[2];
    OK(quorate_member_open("second/5", backend, &new_members[0]));
    OK(quorate_member_open("second/2", backend, &new_members[1]));
    QuorateResult *result = combine(new_members, 2, "mempool", QUORATE_DECRYPT, payment);
    CHECK(result && equal(result->outputs.items[0].value, text("pay 10")));

    quorate_result_free(result);
    close_chain(&chain);
    for (size_t i = 0; i < 4; i++) {
        quorate_member_free(old_members[i]);
    }
    quorate_member_free(new_members[0]);
    quorate_member_free(new_members[1]);
    quorate_public_key_free(mempool);
    quorate_committee_info_free(info);
    quorate_committee_free(followed);
    quorate_committee_free(made);
    quorate_committee_free(old);
}

static void an_abandoned_run_leaves_no_file(void) {
    Chain chain = open_chain(draft("lost"), NULL);
    for (size_t i = 0; i < 3; i++) {
        restart(&chain, i);
    }
    CHECK(step(&chain));
    quorate_run_free(chain.operators[2].run);
    chain.operators[2].run = NULL;
    while (step(&chain)) {
    }
    CHECK(status(&chain) == QUORATE_STATUS_ABANDONED &&
          chain.operators[0].end == QUORATE_ACTION_KIND_ABANDONED);
    QuorateCommittee *made;
    OK(quorate_ledger_committee(chain.ledger, &made));
    CHECK(!made && exists("lost/3.run"));
    OK(quorate_erase_run_file("lost/3"));
    CHECK(!exists("lost/3.run"));
    OK(quorate_erase_run_file("lost/3"));
    FAILS(INVALID, "height", quorate_ledger_finalize(chain.ledger, 1, (QuorateBytesList){0}));
    close_chain(&chain);
}

static void keys_that_cannot_be_stored_stay_in_the_run_file(void) {
    Chain chain = open_chain(draft("blocked"), NULL);
    for (size_t i = 0; i < 4; i++) {
        restart(&chain, i);
    }
    while (status(&chain) == QUORATE_STATUS_OPEN) {
        CHECK(step(&chain));
    }
    FILE *obstacle = fopen("blocked/1", "w");
    CHECK(obstacle && fclose(obstacle) == 0);
    for (int again = 0; again < 2; again++) {
        QuorateAction *action = NULL;
        QuorateError *error;
        do {
            quorate_action_free(action);
            error = quorate_run_poll(chain.operators[0].run, &action);
        } while (action);
        FAILS(INVALID, "blocked/1", error);
    }
    CHECK(exists("blocked/1.run") && unlink("blocked/1") == 0);
    restart(&chain, 0);
    CHECK(!step(&chain) && chain.operators[0].end == QUORATE_ACTION_KIND_STORED);
    CHECK(exists("blocked/1/keys.sealed"));
    close_chain(&chain);
}

static void a_wrong_draft_is_refused_with_its_cause(void) {
    QuorateRoster *roster;
    QuorateDraft wrong = draft("wrong");
    wrong.exposed_keys = false;
    FAILS(ROSTER, "mempool", quorate_roster_new(&wrong, &roster));
    wrong = draft("wrong");
    wrong.faults = 2;
    FAILS(ROSTER, "faults", quorate_roster_new(&wrong, &roster));
    wrong = draft("wrong");
    QuorateSeat weightless[] = {seats[0], seats[1], seats[2], seats[3]};
    weightless[3].weight = 0;
    wrong.members.items = weightless;
    FAILS(ROSTER, "weight", quorate_roster_new(&wrong, &roster));
    wrong = draft("wrong");
    wrong.policy.collateral = text("{}");
    FAILS(INVALID, "would not check", quorate_roster_new(&wrong, &roster));
    wrong = draft("wrong");
    wrong.keys = (QuorateKeySpecList){&(QuorateKeySpec){.name = "a", .scheme = "rsa", .quorum = 2}, 1};
    FAILS(INVALID, "standard-signature", quorate_roster_new(&wrong, &roster));
}

void test_runs(void) {
    for (size_t i = 0; i < OPERATORS; i++) {
        OK(quorate_identity_from_seed((QuorateBytes){memset(room(32).data, (int)i + 1, 32), 32},
                                      &identities[i]));
        seats[i] = (QuorateSeat){.id = (uint16_t)(i + 1), .weight = 1};
        FETCH(seats[i].operator_key, quorate_identity_public_key, identities[i]);
    }
    RUN(keys_pass_to_a_new_committee_across_crashes);
    RUN(an_abandoned_run_leaves_no_file);
    RUN(keys_that_cannot_be_stored_stay_in_the_run_file);
    RUN(a_wrong_draft_is_refused_with_its_cause);
    for (size_t i = 0; i < OPERATORS; i++) {
        quorate_identity_free(identities[i]);
        identities[i] = NULL;
    }
}
