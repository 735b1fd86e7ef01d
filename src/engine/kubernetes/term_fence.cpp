#include "engine/kubernetes/term_fence.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace muster::engine::pods {

TermFence::TermFence(kube::Client& client, const kube::Names& names, const ClusterId& cluster,
                     const kube::Owner& owner, Term term)
    : client_(client),
      maps_(client.In(kube::kConfigMap)),
      name_(names.Cluster(cluster) + ".engine"),
      term_(term) {
  const kube::Reply stored = client_.Call(maps_.Get(name_));
  // Unlabelled, so that the store does not take it for one of its records.
  kube::Json object = stored.missing() ? kube::Json{{"metadata", kube::Metadata(name_, {}, owner)}}
                                       : stored.Object();
  if (const std::string objection = ObjectionIn(object); !objection.empty()) throw Error(objection);
  object["data"]["term"] = std::to_string(term_);
  client_.Call(stored.missing() ? maps_.Create(object) : maps_.Update(object))
      .Check("store the engine's term");
}

void TermFence::Check(std::function<void(const std::string&)> on_checked) {
  check_ = client_.Call(
      maps_.Get(name_), [this, on_checked = std::move(on_checked)](const kube::Reply& reply) {
        on_checked(reply.ok() ? ObjectionIn(reply.Object())
                              : "cannot read the engine's term: " + reply.message);
      });
}

std::string TermFence::ObjectionIn(const kube::Json& stored) const {
  const std::string term = kube::TextAt(stored, "/data/term");
  return std::strtoll(term.c_str(), nullptr, 10) > term_ ? "controller " + term + " has taken over"
                                                         : "";
}

}  // namespace muster::engine::pods
