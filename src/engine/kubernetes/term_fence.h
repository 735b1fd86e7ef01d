// Keeps a cluster's engine from making or deleting Pods once a later one has begun. Kubernetes ties
// no write to another, so a check can be overtaken: the later engine deletes what then appears.
#pragma once

#include <functional>
#include <string>

#include "kube/client.h"
#include "kube/names.h"

namespace muster::engine::pods {

class TermFence {
 public:
  // Raises the stored term. Blocks, and throws Error if it cannot, or if that is higher already.
  TermFence(kube::Client& client, const kube::Names& names, const ClusterId& cluster,
            const kube::Owner& owner, Term term);

  // Calls back with why the engine must not act, or with nothing. Replaces an unanswered check.
  void Check(std::function<void(const std::string& objection)> on_checked);

 private:
  [[nodiscard]] std::string ObjectionIn(const kube::Json& stored) const;

  kube::Client& client_;
  kube::Collection maps_;
  std::string name_;
  Term term_;
  kube::Pending check_;
};

}  // namespace muster::engine::pods
