#include "store_contract.h"

#include <vector>

#include <gmock/gmock.h>

namespace muster::store {
namespace {

using Records = std::map<std::string, std::string>;
using Writes = std::vector<Write>;

TEST_P(StoreContract, AScopeThatWasNeverMadeIsNotEmptyButAnError) {
  EXPECT_THAT([&] { store->Claim("lost"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("lost")));
}

TEST_P(StoreContract, WritesApplyInOrderAndOutliveTheStore) {
  store->CreateScope("a");
  const Term term = store->Claim("a").term;
  store->Commit("a", term, Writes{{"x", "1"}, {"y", "2"}, {"x", "3"}, {"y", {}}, {"never", {}}});
  store.reset();
  EXPECT_EQ(backend->Open()->Claim("a").records, (Records{{"x", "3"}}));
}

TEST_P(StoreContract, KeysAndValuesComeBackExactly) {
  const Records records{{"", ""},
                        {"'; DROP TABLE records; --", "007"},
                        {"app/\u00e9/0", std::string("a\0b\n", 4)},
                        {"large", std::string(500'000, 'x')}};
  Writes writes;
  for (const auto& [key, value] : records) writes.push_back({key, value});
  store->CreateScope("a");
  store->Commit("a", store->Claim("a").term, writes);
  EXPECT_EQ(store->Claim("a").records, records);
}

TEST_P(StoreContract, ALaterClaimFencesEarlierTerms) {
  store->CreateScope("a");
  const Term first = store->Claim("a").term;
  const auto other = backend->Open();
  const Term second = other->Claim("a").term;
  EXPECT_GT(second, first);

  EXPECT_THROW(store->Commit("a", first, Writes{{"x", "stale"}}), Superseded);
  EXPECT_THROW(store->Commit("a", first, Writes{}), Superseded);
  other->Commit("a", second, Writes{{"y", "fresh"}});
  EXPECT_EQ(store->Claim("a").records, (Records{{"y", "fresh"}}));
}

TEST_P(StoreContract, MakingAScopeAgainKeepsItsTermAndRecords) {
  store->CreateScope("a");
  const Term term = store->Claim("a").term;
  store->Commit("a", term, Writes{{"x", "1"}});
  store->CreateScope("a");
  store->Commit("a", term, Writes{{"y", "2"}});
  EXPECT_EQ(store->Claim("a").records, (Records{{"x", "1"}, {"y", "2"}}));
}

TEST_P(StoreContract, DeletingAScopeEndsItsTermAndSparesOthers) {
  store->CreateScope("a");
  store->CreateScope("b");
  const Term term = store->Claim("a").term;
  store->Commit("a", term, Writes{{"x", "of a"}});
  store->Commit("b", store->Claim("b").term, Writes{{"x", "of b"}});

  store->DeleteScope("a");
  store->DeleteScope("a");
  EXPECT_THROW(store->Commit("a", term, Writes{{"x", "late"}}), Superseded);
  EXPECT_THROW(store->Claim("a"), Error);
  EXPECT_EQ(store->Claim("b").records, (Records{{"x", "of b"}}));
  store->CreateScope("a");
  EXPECT_EQ(store->Claim("a").records, Records{});
}

}  // namespace
}  // namespace muster::store
