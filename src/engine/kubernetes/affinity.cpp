#include "engine/kubernetes/affinity.h"

#include <nlohmann/json.hpp>

namespace muster::engine::pods {
namespace {

using kube::Json;

constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

// A list of terms holds if any of them does. Returns one that holds if both lists do.
Json Both(const Json& these, const Json& those) {
  Json terms = Json::array();
  for (const Json& one : these) {
    for (const Json& other : those) {
      Json& term = terms.emplace_back(one);
      for (const auto& [kind, requirements] : other.items()) {
        for (const Json& requirement : requirements) term[kind].push_back(requirement);
      }
    }
  }
  return terms;
}

Json NodeTerm(const char* kind, const std::string& key, const char* relation,
              const std::vector<std::string>& values) {
  Json requirement{{"key", key}, {"operator", relation}};
  if (!values.empty()) requirement["values"] = values;
  return {{kind, Json::array({std::move(requirement)})}};
}

// A node's name is a field, of which a requirement takes only one value.
Json TermsOf(const spec::LabelTerm& term) {
  const char* relation = term.negated ? "NotIn" : "In";
  if (term.values.empty()) relation = term.negated ? "DoesNotExist" : "Exists";
  if (term.key != spec::kNodeIdLabel) {
    return Json::array({NodeTerm("matchExpressions", term.key, relation, term.values)});
  }
  const bool all = term.negated || term.values.empty();
  Json terms = all ? Json::array({Json::object()}) : Json::array();
  for (const std::string& node : term.values) {
    const Json one = NodeTerm("matchFields", "metadata.name", relation, {node});
    if (all) {
      terms = Both(terms, Json::array({one}));
    } else {
      terms.push_back(one);
    }
  }
  return terms;
}

void RequireNodes(Json& affinity, const std::vector<spec::Selector>& any_of) {
  Json ours = Json::array();
  for (const spec::Selector& selector : any_of) {
    Json terms = Json::array({Json::object()});
    for (const spec::LabelTerm& term : selector) terms = Both(terms, TermsOf(term));
    if (terms.front().empty()) return;  // It allows every node, but an empty term would allow none.
    ours.insert(ours.end(), terms.begin(), terms.end());
  }
  Json& terms = affinity["nodeAffinity"][kRequired]["nodeSelectorTerms"];
  terms = terms.empty() ? ours : Both(terms, ours);
}

// Pods on the same node that agree with this one in its cluster and in `label`.
Json Fellows(const kube::Labels& labels, const char* label) {
  const kube::Labels same{{kube::kClusterLabel, labels.at(kube::kClusterLabel)},
                          {label, labels.at(label)}};
  return {{"labelSelector", {{"matchLabels", same}}}, {"topologyKey", "kubernetes.io/hostname"}};
}

void Prefer(Json& rules, Json fellows, int weight) {
  rules[kPreferred].push_back({{"weight", weight}, {"podAffinityTerm", std::move(fellows)}});
}

}  // namespace

void AddAffinity(Json& affinity, const CreatePod& pod, const kube::Labels& labels) {
  using enum spec::Strategy;
  RequireNodes(affinity, pod.plan.any_of);
  Prefer(affinity["podAntiAffinity"], Fellows(labels, kSpreadLabel), 20);
  if (pod.plan.part.count == 1) return;

  const bool together = pod.strategy == kPack || pod.strategy == kStrictPack;
  Json& rules = affinity[together ? "podAffinity" : "podAntiAffinity"];
  if (pod.strategy == kStrictPack || pod.strategy == kStrictSpread) {
    rules[kRequired].push_back(Fellows(labels, kube::kEpochLabel));
  } else {
    Prefer(rules, Fellows(labels, kube::kEpochLabel), 100);
  }
}

}  // namespace muster::engine::pods
