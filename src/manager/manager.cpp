#include "manager/manager.h"

#include "base/error.h"
#include "base/log.h"
#include "kube/event.h"
#include "kube/names.h"
#include "manager/names.h"

namespace muster::manager {
namespace {

using kube::Json;

constexpr Duration kRetryEvery = std::chrono::seconds(10);

std::pair<std::string, std::string> ServiceKeyOf(const Json& piece) {
  return {kube::NamespaceOf(piece), kube::LabelOf(piece, kube::kServiceLabel)};
}

}  // namespace

Manager::Manager(kube::Client& client, const std::string& space, Json own_pod)
    : client_(client), own_pod_(std::move(own_pod)), work_(client.loop()), retry_(client.loop()) {
  const auto watch = [&](kube::WatchOptions options) {
    watches_.emplace_back(client_, std::move(options));
  };
  watch({.collection = {kube::kMusterService, space},
         .metadata_only = true,
         .on_changed = [this](const Json& object) { NoteService(object); },
         .on_deleted =
             [this](const Json& object) {
               services_.erase({kube::NamespaceOf(object), kube::NameOf(object)});
               readers_due_ = true;
               Schedule();
             },
         .on_listed = [this] { Schedule(); }});

  const kube::Selector ours = kube::SelectLabels({{kube::kRoleLabel, kube::role::kOperator}});
  watch({.collection = {kube::kDeployment, space},
         .selector = ours,
         .on_changed = [this](const Json& object) { NoteOperator(object); },
         .on_deleted =
             [this](const Json& object) {
               operators_.erase(ServiceKeyOf(object));
               NotePiece(object);
             }});
  const auto note_piece = [this](const Json& object) { NotePiece(object); };
  for (const kube::Kind& kind : {kube::kServiceAccount, kube::kRoleBinding}) {
    watch({.collection = {kind, space},
           .selector = ours,
           .metadata_only = true,
           .on_changed = note_piece,
           .on_deleted = note_piece});
  }
  watch({.collection = client_.In(kube::kClusterRoleBinding),
         .selector = kube::SelectName(NodeReaders(client_.credentials().space)),
         .metadata_only = true,
         .on_changed = [this](const Json&) {
           readers_due_ = true;
           Schedule();
         }});
  RetryLater();
}

// Nothing that we make depends on the spec.
void Manager::NoteService(const Json& object) {
  const Key key{kube::NamespaceOf(object), kube::NameOf(object)};
  if (!services_.try_emplace(key, Service{.uid = kube::UidOf(object)}).second) return;
  due_.insert(key);
  readers_due_ = true;
  Schedule();
}

void Manager::NoteOperator(const Json& deployment) {
  Operator& known = operators_[ServiceKeyOf(deployment)];
  known.available = deployment.value(Json::json_pointer("/status/availableReplicas"), 0) > 0;
  const std::int64_t generation = deployment.at("metadata").at("generation");
  if (std::exchange(known.generation, generation) != generation) NotePiece(deployment);
}

void Manager::NotePiece(const Json& object) {
  due_.insert(ServiceKeyOf(object));
  Schedule();
}

// We cannot see Secrets, so an operator that does not come up may be missing one.
void Manager::RetryLater() {
  retry_.After(kRetryEvery, [this] {
    for (const auto& [key, service] : services_) {
      const auto found = operators_.find(key);
      const bool available = found != operators_.end() && found->second.available;
      if (!available || !service.trouble.empty()) due_.insert(key);
    }
    Schedule();
    RetryLater();
  });
}

void Manager::Schedule() {
  if (!work_.pending()) work_.After(Duration::zero(), [this] { Work(); });
}

// Calls block, so each turn of the loop takes one service, and the Lease is renewed in between.
void Manager::Work() {
  if (!watches_.front().in_touch()) return;
  if (readers_due_) {
    try {
      UpdateNodeReaders();
      readers_due_ = false;
    } catch (const Error& error) {
      LogWarning("{}", error.what());
    }
  }
  if (due_.empty()) return;
  const Key key = due_.extract(due_.begin()).value();
  Schedule();
  if (!services_.contains(key)) return;
  try {
    Equip(key);
    services_[key].trouble.clear();
  } catch (const Error& error) {
    Report(key, error.what());
  }
}

// A binding of the whole cluster cannot be owned by a service, so all services share one.
void Manager::UpdateNodeReaders() {
  const kube::Collection bindings = client_.In(kube::kClusterRoleBinding);
  const std::string name = NodeReaders(client_.credentials().space);
  Json subjects;
  for (const auto& [key, service] : services_) subjects.push_back(SubjectOf(key.first, key.second));
  const kube::Reply reply = Call(bindings.Get(name));
  reply.Check("let services read Nodes");
  if (reply.Object()["subjects"] == subjects) return;
  Call(bindings.Patch(name, {{"subjects", subjects}})).Check("let services read Nodes");
}

void Manager::Equip(const Key& key) {
  const auto& [space, name] = key;
  // What a deleted service owned may be seen to go before the service is.
  const kube::Reply reply =
      Call(kube::MetadataOnly(kube::Collection{kube::kMusterService, space}.Get(name)));
  if (reply.missing()) return;
  const Json service = reply.Object();
  if (!kube::TextAt(service, "/metadata/deletionTimestamp").empty()) return;

  for (const Piece& secret : SecretsOf(service)) {
    const kube::Reply made = Call(kube::Collection{secret.kind, space}.Create(secret.object));
    if (!made.name_taken()) made.Check("create the Secret " + kube::NameOf(secret.object));
  }
  for (const Piece& piece : OutfitOf(service, own_pod_)) Apply(service, piece);
}

void Manager::Apply(const Json& service, const Piece& piece) {
  const kube::Collection collection{piece.kind, kube::NamespaceOf(service)};
  const std::string name = kube::NameOf(piece.object);
  const std::string title = fmt::format("the {} {}", piece.kind.name, name);
  if (const kube::Reply reply = Call(kube::MetadataOnly(collection.Get(name))); !reply.missing()) {
    reply.Check("read " + title);
    const Json present = reply.Object();
    if (kube::LabelOf(present, kube::kServiceLabel) != kube::NameOf(service)) {
      throw Error(title + " exists and is not Muster's; rename it or the service");
    }
    const std::string owner = kube::TextAt(present, "/metadata/ownerReferences/0/uid");
    if (!owner.empty() && owner != kube::UidOf(service)) {
      throw Error(title + " is an earlier service's, and Kubernetes is still deleting it");
    }
  }
  Call(collection.Apply(piece.object)).Check("write " + title);
}

// The status is the operator's to write, so trouble before there is one shows as an Event.
void Manager::Report(const Key& key, const std::string& trouble) {
  const auto& [space, name] = key;
  Service& service = services_[key];
  if (std::exchange(service.trouble, trouble) == trouble) return;
  LogWarning("{}/{}: {}", space, name, trouble);
  Call(kube::CreateEvent({.subject = {kube::kMusterService, name, service.uid},
                          .space = space,
                          .time = client_.loop().Now(),
                          .is_warning = true,
                          .reason = "OperatorNotStarted",
                          .message = trouble,
                          .component = std::string(kManager)}));
}

kube::Reply Manager::Call(kube::Request request) {
  request.timeout = std::chrono::seconds(4);
  return client_.Call(std::move(request));
}

}  // namespace muster::manager
