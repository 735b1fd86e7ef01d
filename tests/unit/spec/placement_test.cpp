#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "helpers.h"
#include "spec/labels.h"

namespace muster::spec {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST(PlacementTest, EveryKeyReachesItsField) {
  const Launch launch = Resolved("", R"yaml({
      ray_actor_options: {accelerator_type: A100-80G, label_selector: {zone: "!a"},
                          fallback_strategy: [{label_selector: {zone: a}}, {label_selector: {}}]},
      placement_group_bundles: [{CPU: 1, GPU: 0}, {GPU: 0.5}],
      placement_group_strategy: STRICT_SPREAD,
      placement_group_bundle_label_selector: [{rack: 7}]})yaml")
                            .launch;
  const Selector rack = {{"rack", {"7"}}};
  EXPECT_EQ(launch.placement, (Placement{.accelerator_type = "A100-80G",
                                         .label_selector = {{"zone", {"a"}, true}},
                                         .fallbacks = {Selector{{"zone", {"a"}}}, Selector{}},
                                         .bundles = {{{"CPU", 10'000}}, {{"GPU", 5'000}}},
                                         .bundle_selectors = {rack, rack},
                                         .strategy = Strategy::kStrictSpread}));
  EXPECT_EQ(launch.gang, std::nullopt);
}

TEST(PlacementTest, ReadsAGang) {
  EXPECT_EQ(
      Resolved("num_replicas: 4", R"({gang_scheduling_config: {gang_size: "2", route_to: leader,
      gang_placement_strategy: STRICT_PACK, runtime_failure_policy: RESTART_GANG}})")
          .launch.gang,
      (GangConfig{2, Strategy::kStrictPack, RouteTo::kLeader}));
}

TEST(PlacementTest, RefusesBadValues) {
  for (const auto [line, cause] : std::initializer_list<Case>{
           {"gang_scheduling_config: {}", "needs 'gang_size'"},
           {"gang_scheduling_config: 2", "must be a mapping"},
           {"gang_scheduling_config: {gang_size: 0}", "from 1 to 1024"},
           {"gang_scheduling_config: {gang_size: 1025}", "from 1 to 1024"},
           {"gang_scheduling_config: {gang_size: true}", "not 'true'"},
           {"gang_scheduling_config: {gang_size: 2, route_to: one}", "all or leader"},
           {"gang_scheduling_config: {gang_size: 2, gang_placement_strategy: TIGHT}",
            "PACK, SPREAD, STRICT_PACK or STRICT_SPREAD, not 'TIGHT'"},
           {"gang_size: 2", "belongs under 'gang_scheduling_config'"},
           {"placement_group_bundles: []", "at least one bundle"},
           {"placement_group_bundles: [{CPU: 0}]", "more than 0"},
           {"placement_group_bundles: [{CPU: -1}]", "a number from 0"},
           {"placement_group_bundles: [{cpu: 1}]", "write 'CPU' or 'GPU'"},
           {"ray_actor_options: {accelerator_type: 'A 100'}", "up to 63 letters"},
           {"ray_actor_options: {label_selector: {zone: 'in(a,'}}", "'in(a,b)'"},
           {"ray_actor_options: {label_selector: {zone: !a }}", "quote a value"},
           {"ray_actor_options: {fallback_strategy: [{}]}", "needs 'label_selector'"},
           {"retry_placement: same", "other_node or any"},
       }) {
    ExpectOneError(WithDeployment(line), 5, cause);
  }
}

TEST(PlacementTest, OneFaultNeverHidesAnother) {
  const std::string options = R"({name: D, num_replicas: 3, max_replicas_per_node: 0,
      placement_group_strategy: PACK, gang_scheduling_config: {gang_size: )";
  const auto cap = HasSubstr("'max_replicas_per_node' must be");
  const auto no_cap = HasSubstr("'max_replicas_per_node' is not allowed");
  const auto no_strategy = HasSubstr("use gang_scheduling_config.gang_placement_strategy");
  EXPECT_THAT(Errors(WithApp("deployments: [" + options + "-1}}]")),
              UnorderedElementsAre(cap, no_cap, no_strategy, HasSubstr("'gang_size' must be")));
  EXPECT_THAT(
      ParseDeploymentOptions(options + "2}}").errors,
      UnorderedElementsAre(cap, no_cap, no_strategy,
                           "'num_replicas' (3) must be a multiple of gang_size (2), such as 4"));
}

TEST(PlacementTest, IsCheckedAgainOnceTheFileIsLaidOverTheCode) {
  struct Merge {
    std::string_view file, code, cause;
  };
  for (const auto [file, code, cause] : std::initializer_list<Merge>{
           {"gang_scheduling_config: {gang_size: 1}", "{max_replicas_per_node: 1}", "not allowed"},
           {"placement_group_strategy: SPREAD", "{}", "needs 'placement_group_bundles'"},
           {"placement_group_bundle_label_selector: [{a: b}]", "{}", "needs 'placement_group_b"},
           {"placement_group_bundle_label_selector: [{}, {}]",
            "{placement_group_bundles: [{CPU: 1}]}", "has 2 selectors"},
           {"max_replicas_per_node: 1", "{placement_group_bundles: [{CPU: 1}]}", "not allowed"},
           {"placement_group_bundles: [{GPU: 1}, {CPU: 1}]", "{}", "has 0 of 'CPU' in its first"},
       }) {
    EXPECT_THAT(ResolveD(file, code).errors,
                ElementsAre(testing::AllOf(testing::StartsWith("c.yaml:4: deployment 'D': "),
                                           HasSubstr(std::string(cause)))));
  }
  EXPECT_THAT(
      ResolveD("placement_group_bundles: [{GPU: 1}]", "{ray_actor_options: {num_cpus: 0}}").errors,
      IsEmpty());
}

TEST(PlacementTest, ANullInTheFileClearsWhatTheCodeSet) {
  EXPECT_EQ(Resolved("gang_scheduling_config: null", "{gang_scheduling_config: {gang_size: 2}}"),
            Resolved(""));
}

TEST(SelectorTest, ReadsEachFormInOneOrder) {
  EXPECT_THAT(
      Valid(ParseSelector({{"a", "in(y, x,y)"},
                           {"b", "!in(x)"},
                           {"c", ""},
                           {"d", "!exists()"},
                           {"ray.io/node-id", "my node"}})),
      ElementsAre(LabelTerm{"a", {"x", "y"}}, LabelTerm{"b", {"x"}, true}, LabelTerm{"c", {""}},
                  LabelTerm{"d", {}, true}, LabelTerm{"ray.io/node-id", {"my node"}}));
}

TEST(SelectorTest, HasKubernetesSyntax) {
  const std::string too_long(64, 'a');
  for (const char* key :
       {"", "-a", "a b", "/a", "a/", "A.io/a", "a..io/a", "a/b/c", too_long.c_str()}) {
    EXPECT_EQ(ParseSelector({{key, "a"}}).errors.size(), 1) << key;
  }
  for (const char* value : {"a-", "a,b", "in()", "in(a,)", "!!a", "é", too_long.c_str()}) {
    EXPECT_EQ(ParseSelector({{"a", value}}).errors.size(), 1) << value;
  }
  EXPECT_THAT(
      ParseNode("{name: n, resources: {}, labels: {a b: c, d: '!e', ray.io/node-id: m}}", "")
          .errors,
      UnorderedElementsAre(HasSubstr("'a b' cannot name a label"), HasSubstr("not '!e'"),
                           HasSubstr("always the node's name")));
}

}  // namespace
}  // namespace muster::spec
