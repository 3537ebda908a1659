// Stakes, and members who count for more than one.
#include "check.h"

#include <string.h>

static void stakes_become_weights_with_the_least_stake_of_each(void) {
    const uint64_t stakes[] = {2900, 2600, 2000, 1500, 990, 10};
    const uint16_t weights[] = {5, 5, 4, 3, 2, 1};
    QuorateApportionment *shared;
    OK(quorate_apportion((QuorateU64List){stakes, COUNT(stakes)}, 20, 6, &shared));
    CHECK(shared->weights.len == COUNT(weights) &&
          memcmp(shared->weights.items, weights, sizeof weights) == 0);
    const uint64_t *least = shared->least_stake.items;
    CHECK(shared->least_stake.len == 21 && least[0] == 0 && least[7] == 3000 && least[20] == 10000);
    quorate_apportionment_free(shared);

    FAILS(ROSTER, "faults", quorate_apportion((QuorateU64List){stakes, COUNT(stakes)}, 20, 4, &shared));
    const uint64_t vast[] = {UINT64_MAX, UINT64_MAX};
    FAILS(INVALID, "64 bits", quorate_apportion((QuorateU64List){vast, COUNT(vast)}, 2, 0, &shared));
}

static void a_quorum_counts_weight(void) {
    const uint16_t weights[] = {2, 2, 1, 1, 1};
    QuorateKeySpec spec = {.name = "votes", .scheme = "standard-signature-g2", .quorum = 4};
    QuorateKeySpecList keys = {&spec, 1};
    OK(quorate_setup_local("weighted", (QuorateU16List){weights, COUNT(weights)}, 2, keys, backend));
    const char *ids[] = {"1", "2", "3", "4", "5"};
    QuorateMember *opened[COUNT(ids)];
    for (size_t i = 0; i < COUNT(ids); i++) {
        OK(quorate_member_open(path("weighted", ids[i]), backend, &opened[i]));
    }

    QuorateCommittee *made;
    QuorateCommitteeInfo *info;
    OK(quorate_committee_parse(read_file("weighted/committee.json"), &made));
    OK(quorate_committee_info(made, &info));
    CHECK(info->is_weighted && info->size == 7 && info->members.items[1].weight == 2);

    QuorateInput block = {.data = text("block 7")};
    CHECK(!combine(opened + 2, 3, "votes", QUORATE_SIGN, block));
    QuorateResult *result = combine(opened, 2, "votes", QUORATE_SIGN, block);
    CHECK(result && result->outputs.items[0].value.len == 96);

    quorate_result_free(result);
    quorate_committee_info_free(info);
    quorate_committee_free(made);
    for (size_t i = 0; i < COUNT(ids); i++) {
        quorate_member_free(opened[i]);
    }
}

void test_weights(void) {
    RUN(stakes_become_weights_with_the_least_stake_of_each);
    RUN(a_quorum_counts_weight);
}
