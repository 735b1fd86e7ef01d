#include "gateway/route_table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "gateway/encoding.h"

namespace muster::gateway {
namespace {

using protocol::AppRoute;
using protocol::SlotRoute;
using testing::ElementsAre;
using testing::IsEmpty;

SlotRoute Held(int slot, Epoch epoch) {
  return {.app = "a", .slot = slot, .epoch = epoch, .endpoints = {{.replica = "r", .port = 1}}};
}

SlotRoute Emptied(int slot) { return {.app = "a", .slot = slot}; }

TEST(RouteTable, OrdersUpdatesByTermThenSequence) {
  RouteTable table;
  table.Apply({.term = 2, .sequence = 5});
  EXPECT_FALSE(table.Apply({.term = 1, .sequence = 9}));
  EXPECT_FALSE(table.Apply({.term = 2, .sequence = 4}));
  EXPECT_TRUE(table.Apply({.term = 2, .sequence = 5}));
  EXPECT_TRUE(table.Apply({.term = 3, .sequence = 0}));
}

TEST(RouteTable, ReportsOnlyWhatChanged) {
  RouteTable table;
  table.Apply({.slots = {Held(0, 1), Held(1, 2), Held(2, 3)}});
  EXPECT_THAT(*table.Apply({.slots = {Held(0, 1), Emptied(7)}}), IsEmpty());
  EXPECT_THAT(*table.Apply({.slots = {Held(0, 4)}}), ElementsAre(Held(0, 4)));
  EXPECT_THAT(*table.Apply({.complete = true, .slots = {Held(1, 2)}}),
              ElementsAre(Emptied(0), Emptied(2)));
}

TEST(RouteTable, IsSavedWholeAndOnlyForThisBoot) {
  const std::vector<AppRoute> apps = {{.prefix = "/", .app = "a"}};
  RouteTable table;
  table.Apply({.term = 2, .sequence = 1, .apps = apps, .slots = {Held(0, 1), Held(1, 2)}});
  table.Apply({.term = 2, .sequence = 2, .slots = {Emptied(0)}});
  const std::string saved = EncodeSavedRoutes({table.AsUpdate("main")}, "boot");

  const auto restored = DecodeSavedRoutes(saved, "boot");
  ASSERT_EQ(restored.size(), 1);
  EXPECT_EQ(restored[0].cluster, "main");
  EXPECT_EQ(restored[0].term, 2);
  EXPECT_EQ(restored[0].sequence, 2);
  EXPECT_EQ(restored[0].apps, apps);
  EXPECT_THAT(restored[0].slots, ElementsAre(Held(1, 2)));
  EXPECT_THAT(DecodeSavedRoutes(saved, "the next boot"), IsEmpty());
  EXPECT_THROW((void)DecodeSavedRoutes(saved.substr(0, saved.size() / 2), "boot"), Error);
}

}  // namespace
}  // namespace muster::gateway
