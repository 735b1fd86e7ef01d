#include "store_contract.h"

#include <vector>

#include <gmock/gmock.h>

namespace muster::store {
namespace {

using Records = std::map<std::string, std::string>;
using Writes = std::vector<Write>;

TEST_P(StoreContract, AScopeThatWasNeverMadeIsNotEmptyButAnError) {
  EXPECT_THAT([&] { store_->Claim("lost"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("lost")));
}

TEST_P(StoreContract, WritesApplyInOrderAndOutliveTheStore) {
  store_->CreateScope("a");
  const Term term = store_->Claim("a").term;
  store_->Commit("a", term, Writes{{"x", "1"}, {"y", "2"}, {"x", "3"}, {"y", {}}, {"never", {}}});
  store_.reset();
  EXPECT_EQ(backend_->Open()->Claim("a").records, (Records{{"x", "3"}}));
}

TEST_P(StoreContract, KeysAndValuesComeBackExactly) {
  const Records records{{"", ""},
                        {"'; DROP TABLE records; --", "007"},
                        {"app/\u00e9/0", std::string("a\0b\n", 4)},
                        {"large", std::string(500'000, 'x')}};
  Writes writes;
  for (const auto& [key, value] : records) writes.push_back({key, value});
  store_->CreateScope("a");
  store_->Commit("a", store_->Claim("a").term, writes);
  EXPECT_EQ(store_->Claim("a").records, records);
}

TEST_P(StoreContract, ALaterClaimFencesEarlierTerms) {
  store_->CreateScope("a");
  const Term first = store_->Claim("a").term;
  const auto other = backend_->Open();
  const Term second = other->Claim("a").term;
  EXPECT_GT(second, first);

  EXPECT_THROW(store_->Commit("a", first, Writes{{"x", "stale"}}), Superseded);
  EXPECT_THROW(store_->Commit("a", first, Writes{}), Superseded);
  other->Commit("a", second, Writes{{"y", "fresh"}});
  EXPECT_EQ(store_->Claim("a").records, (Records{{"y", "fresh"}}));
}

TEST_P(StoreContract, MakingAScopeAgainKeepsItsTermAndRecords) {
  store_->CreateScope("a");
  const Term term = store_->Claim("a").term;
  store_->Commit("a", term, Writes{{"x", "1"}});
  store_->CreateScope("a");
  store_->Commit("a", term, Writes{{"y", "2"}});
  EXPECT_EQ(store_->Claim("a").records, (Records{{"x", "1"}, {"y", "2"}}));
}

TEST_P(StoreContract, DeletingAScopeEndsItsTermAndSparesOthers) {
  store_->CreateScope("a");
  store_->CreateScope("b");
  const Term term = store_->Claim("a").term;
  store_->Commit("a", term, Writes{{"x", "of a"}});
  store_->Commit("b", store_->Claim("b").term, Writes{{"x", "of b"}});

  store_->DeleteScope("a");
  store_->DeleteScope("a");
  EXPECT_THROW(store_->Commit("a", term, Writes{{"x", "late"}}), Superseded);
  EXPECT_THROW(store_->Claim("a"), Error);
  EXPECT_EQ(store_->Claim("b").records, (Records{{"x", "of b"}}));
  store_->CreateScope("a");
  EXPECT_EQ(store_->Claim("a").records, Records{});
}

}  // namespace
}  // namespace muster::store
