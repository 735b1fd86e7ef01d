#include "store/kube_store.h"

#include <fmt/core.h>

#include "store/kube_scope.h"

namespace muster::store {
namespace {

class KubeStore final : public Store {
 public:
  KubeStore(kube::Credentials credentials, std::string service, std::optional<kube::Owner> owner)
      : client_(std::move(credentials)), names_{std::move(service)}, owner_(std::move(owner)) {}

  void CreateScope(const std::string& scope) override {
    const std::string name = names_.Anchor(scope);
    auto anchor = ReadAnchor(client_, names_, scope);
    if (!anchor) {
      const kube::Reply reply = client_.Call(
          client_.In(kube::kConfigMap)
              .Create(
                  {{"metadata", kube::Metadata(name, names_.LabelsOf(kube::role::kRecord), owner_)},
                   {"data", EmptyAnchorData()}}));
      if (!reply.name_taken()) return reply.Check("create the ConfigMap " + name);
      anchor = ReadAnchor(client_, names_, scope);
    }
    if (!anchor || HasAnotherOwner(*anchor)) {
      throw Error(fmt::format(
          "the ConfigMap {} is an earlier service's, and Kubernetes is still deleting it", name));
    }
  }

  void DeleteScope(const std::string& scope) override {
    if (const auto anchor = ReadAnchor(client_, names_, scope)) {
      const std::string name = names_.Anchor(scope);
      const kube::Reply reply =
          client_.Call(client_.In(kube::kConfigMap).Delete(name, {.uid = kube::UidOf(*anchor)}));
      if (!reply.missing()) reply.Check("delete the ConfigMap " + name);
    }
    claimed_.erase(scope);
  }

  Claimed Claim(const std::string& scope) override {
    claimed_.erase(scope);
    const KubeScope& claim = claimed_.try_emplace(scope, client_, names_, scope).first->second;
    return {.term = claim.term(), .records = claim.Records()};
  }

  void Commit(const std::string& scope, Term term, std::span<const Write> writes) override {
    const auto found = claimed_.find(scope);
    if (found == claimed_.end() || found->second.term() != term) {
      throw Superseded(fmt::format("term {} of '{}' is over", term, scope));
    }
    found->second.Commit(writes);
  }

 private:
  [[nodiscard]] bool HasAnotherOwner(const kube::Json& anchor) const {
    const std::string uid = kube::TextAt(anchor, "/metadata/ownerReferences/0/uid");
    return owner_ && !uid.empty() && uid != owner_->uid;
  }

  kube::Client client_;
  kube::Names names_;
  std::optional<kube::Owner> owner_;
  std::map<std::string, KubeScope> claimed_;
};

}  // namespace

std::unique_ptr<Store> OpenKubeStore(kube::Credentials credentials, std::string service,
                                     std::optional<kube::Owner> owner) {
  return std::make_unique<KubeStore>(std::move(credentials), std::move(service), std::move(owner));
}

}  // namespace muster::store
