#include "tasks/options.h"

#include <algorithm>
#include <cctype>
#include <climits>

#include <fmt/core.h>

#include "spec/labels.h"
#include "spec/rules.h"
#include "spec/sections.h"

namespace muster::tasks {
namespace {

using spec::Field;
using spec::Key;
using spec::Kind;
using spec::Rule;
using spec::Use;
using spec::With;

constexpr int kDefaultRetries = 3;
constexpr int kMaxReturns = 10'000;
constexpr std::size_t kMaxBundles = 4096;
constexpr std::size_t kMaxIdBytes = 64;
constexpr std::size_t kMaxOptionsBytes = std::size_t{256} << 10;

// For the values that only the driver uses.
void CheckName(const Field& field) {
  if (!field.value().IsScalar() || !field.value().text.empty()) std::ignore = field.AsName();
}

Rule NameOrEmpty(std::string& target) {
  return [&target](const Field& field) {
    CheckName(field);
    target = field.value().text;
  };
}

Rule Lifetime(bool& detached) {
  return spec::OneOf(detached, {{"detached", true}, {"non_detached", false}});
}

void ReadAffinity(const Field& field, std::optional<Affinity>& target) {
  Affinity& affinity = target.emplace();
  field.ReadKeys({{"node_id", spec::Name(affinity.node), Use::kRequired},
                  {"soft", spec::Boolean(affinity.soft)},
                  {"spill_on_unavailable", spec::Boolean(affinity.spill_if_busy)},
                  {"fail_on_unavailable", spec::Boolean(affinity.fail_if_busy)}});
  if (affinity.spill_if_busy && !affinity.soft) field.Error("can spill only if it is soft");
  if (affinity.fail_if_busy && affinity.soft) field.Error("can fail only if it is not soft");
}

void ReadLabelTest(const Field& field, spec::LabelTerm& term) {
  const auto one_of = [&term](bool negated) {
    return [&term, negated](const Field& list) {
      term.negated = negated;
      list.ForEachItem("a label's value", [&](const Field& item) {
        spec::ReadLabelValue(item, term.values.emplace_back());
      });
      if (term.values.empty()) list.Expected("at least one value");
    };
  };
  const auto exists = [&term](const Field& flag) { term.negated = flag.AsBoolean() == false; };
  if (field.ReadKeys({{"in", one_of(false)}, {"not_in", one_of(true)}, {"exists", exists}}) &&
      field.value().children.size() != 1) {
    field.Error("needs exactly one of 'in', 'not_in' and 'exists'");
  }
}

void ReadLabelTests(const Field& field, spec::Selector& selector) {
  field.ForEachEntry([&](const Field& entry) {
    ReadLabelTest(entry, selector.emplace_back(spec::LabelTerm{.key = entry.value().key}));
  });
}

void ReadBundleChoice(const Field& field, std::optional<BundleChoice>& target) {
  BundleChoice& choice = target.emplace();
  field.ReadKeys({{"id", spec::Name(choice.group), Use::kRequired},
                  {"bundle_index", spec::Integer(choice.bundle, kAnyBundle, kMaxBundles - 1)}});
}

// `required` gets the hard node labels.
void ReadStrategy(const Field& field, Needs& needs, spec::Selector& required) {
  if (field.value().kind != Kind::kMap) {
    return spec::OneOf(needs.spread, {{"DEFAULT", false}, {"SPREAD", true}})(field);
  }
  const auto read_labels = [&](const Field& labels) {
    labels.ReadKeys({{"hard", With(ReadLabelTests, required)},
                     {"soft", With(ReadLabelTests, needs.preferred)}});
    if (required.empty() && needs.preferred.empty()) labels.Error("needs a hard or a soft label");
  };
  field.ReadKeys({{"node_affinity", With(ReadAffinity, needs.affinity)},
                  {"node_labels", read_labels},
                  {"placement_group", With(ReadBundleChoice, needs.inside)}});
  if (field.value().children.size() != 1) field.Error("must name exactly one strategy");
}

// Reads the keys that tasks and actors share, and `own`.
void ReadNeeds(const Field& field, const std::vector<Key>& own, Needs& needs) {
  spec::Launch launch{.resources = {{kCpu, spec::kResourceUnit}}};
  spec::Selector required;
  std::vector<Key> keys = spec::ActorOptionKeys(launch);
  keys.insert(keys.end(), own.begin(), own.end());
  keys.insert(
      keys.end(),
      {{"scheduling_strategy", [&](const Field& value) { ReadStrategy(value, needs, required); }},
       {"retry_placement",
        spec::OneOf(needs.retry_placement, {{"other_node", spec::RetryPlacement::kOtherNode},
                                            {"any", spec::RetryPlacement::kAny}})},
       {"enable_task_events", spec::NoEffect("Muster records no tasks", {"true", "false"})}});
  field.ReadKeys(keys);

  const spec::Placement& placement = launch.placement;
  if (!placement.accelerator_type.empty()) {
    required.push_back({std::string(spec::kAcceleratorLabel), {placement.accelerator_type}});
  }
  needs.tiers = placement.fallbacks;
  needs.tiers.insert(needs.tiers.begin(), placement.label_selector);
  for (spec::Selector& tier : needs.tiers)
    tier.insert(tier.end(), required.begin(), required.end());
  needs.resources = std::move(launch.resources);
  needs.env_vars = std::move(launch.env_vars);
  needs.setup = std::move(launch.code.setup);
  if (!launch.code.py_modules.empty()) {
    field.Error("cannot have 'py_modules' of their own; give them to ray.init or the application");
  }
}

void ReadNumReturns(const Field& field, int& count) {
  if (field.value().text == "streaming" || field.value().text == "dynamic") {
    spec::Refuse(field, "a generator task");
  } else {
    spec::Integer(count, 0, kMaxReturns)(field);
  }
}

void ReadTask(const Field& field, TaskOptions& task) {
  protocol::TaskTerms& terms = task.terms;
  terms.max_retries = kDefaultRetries;
  bool retry_exceptions = false;
  ReadNeeds(field,
            {{"name", CheckName},
             {"max_retries", spec::Integer(terms.max_retries, kUnlimited, INT_MAX)},
             {"retry_exceptions", spec::Boolean(retry_exceptions)},
             {"num_returns", With(ReadNumReturns, terms.num_returns)},
             {"max_calls", spec::Integer(terms.max_calls, 0, INT_MAX)}},
            task.needs);
  // Only the end of its process frees a GPU's memory.
  if (task.needs.resources.contains("GPU") && !field.Find("max_calls")) terms.max_calls = 1;
}

void ReadActor(const Field& field, ActorOptions& actor) {
  int max_concurrency = 1;
  ReadNeeds(field,
            {{"name", spec::Name(actor.name)},
             {"namespace", spec::Name(actor.space)},
             {"lifetime", Lifetime(actor.detached)},
             {"get_if_exists", spec::Boolean(actor.get_if_exists)},
             {"max_restarts", spec::Integer(actor.max_restarts, kUnlimited, INT_MAX)},
             {"max_task_retries", spec::Integer(actor.max_task_retries, kUnlimited, INT_MAX)},
             {"max_concurrency", spec::Integer(max_concurrency, 1, INT_MAX)},
             {"max_pending_calls", spec::Unsupported("a limit on pending calls", {"-1"})},
             {"concurrency_groups", spec::Unsupported("concurrency groups")},
             {"allow_out_of_order_execution", spec::Unsupported("calls out of order", {"false"})}},
            actor.needs);
  if (actor.get_if_exists && actor.name.empty()) field.Error("need a 'name' for 'get_if_exists'");
  if (!field.Find("num_cpus") && actor.needs.resources.size() == 1) {
    actor.needs.resources.clear();
    actor.needs.cpu_node = true;
  }
}

void ReadGroup(const Field& field, GroupOptions& group) {
  spec::Placement placement;
  field.ReadKeys(
      {{"bundles", With(spec::ReadBundles, placement.bundles), Use::kRequired},
       {"bundle_label_selector", With(spec::ReadBundleSelectors, placement.bundle_selectors)},
       {"strategy", spec::AnyStrategy(group.strategy)},
       {"name", NameOrEmpty(group.name)},
       {"lifetime", Lifetime(group.detached)}});
  if (placement.bundles.size() > kMaxBundles) {
    return field.Error(fmt::format("have more than {} bundles", kMaxBundles));
  }
  if (const auto selectors = field.Find("bundle_label_selector")) {
    spec::SettleBundleSelectors(*selectors, placement);
  }
  group.bundles = std::move(placement.bundles);
  group.selectors = std::move(placement.bundle_selectors);
  group.selectors.resize(group.bundles.size());
}

template <typename Options>
spec::Checked<Options> Parse(std::string_view text, void (*read)(const Field&, Options&)) {
  if (text.size() > kMaxOptionsBytes) return {.errors = {"the options are longer than 256 KiB"}};
  return spec::Parse(text, "", "the options", read);
}

}  // namespace

spec::Checked<TaskOptions> ParseTaskOptions(std::string_view text) { return Parse(text, ReadTask); }

spec::Checked<ActorOptions> ParseActorOptions(std::string_view text) {
  return Parse(text, ReadActor);
}

spec::Checked<GroupOptions> ParseGroupOptions(std::string_view text) {
  return Parse(text, ReadGroup);
}

bool IsId(std::string_view text) {
  return !text.empty() && text.size() <= kMaxIdBytes &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0; });
}

protocol::Amounts AmountsOf(const spec::Resources& resources) {
  protocol::Amounts amounts;
  for (const auto& [name, amount] : resources) {
    amounts[name] = static_cast<double>(amount) / spec::kResourceUnit;
  }
  return amounts;
}

}  // namespace muster::tasks
