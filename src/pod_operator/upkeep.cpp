#include "pod_operator/upkeep.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/log.h"

namespace muster::service {
namespace {

constexpr Duration kFirstRepairPause{250};
constexpr Duration kLongestRepairPause = std::chrono::seconds(15);

std::string TitleOf(const kube::Kind& kind, std::string_view name) {
  return fmt::format("{} {}", kind.name, name);
}

}  // namespace

Upkeep::Upkeep(kube::Client& client, const Site& site, net::Callback on_change)
    : client_(client), site_(site), on_change_(std::move(on_change)) {
  for (const kube::Kind& kind : {kube::kDeployment, kube::kService, kube::kDisruptionBudget}) {
    const auto on_changed = [this, kind](const kube::Json& object) {
      present_.insert(TitleOf(kind, kube::NameOf(object)));
      if (kind.name != kube::kService.name ||
          kube::TextAt(object, "/metadata/ownerReferences/0/uid") != site_.resource.uid) {
        return;
      }
      own_services_.try_emplace(kube::NameOf(object));
      DeleteUnwantedServices();
    };
    watches_.push_back(std::make_unique<kube::Watch>(
        client, kube::WatchOptions{
                    .collection = client.In(kind),
                    .selector = kube::SelectLabels({{kube::kServiceLabel, site.names.service}}),
                    .metadata_only = true,
                    .on_changed = on_changed,
                    .on_deleted = std::bind_front(&Upkeep::OnDeleted, this, kind),
                    .on_listed = [this, kind] { OnListed(kind); }}));
  }
}

void Upkeep::Want(const std::vector<WantedObject>& objects) {
  std::set<std::string> titles;
  for (const WantedObject& object : objects) {
    const std::string title = TitleOf(object.kind, kube::NameOf(object.body));
    titles.insert(title);
    Entry& entry = entries_.try_emplace(title, client_.loop()).first->second;
    if (entry.wanted.body == object.body) continue;
    entry.wanted = object;
    entry.pause = {};
    Apply(entry);
  }
  std::erase_if(entries_, [&](const auto& entry) { return !titles.contains(entry.first); });
  DeleteUnwantedServices();
}

std::string Upkeep::AddressOf(const std::string& service) const {
  const auto found = entries_.find(TitleOf(kube::kService, service));
  return found == entries_.end() ? "" : found->second.address;
}

std::string Upkeep::Faults() const {
  std::string faults;
  for (const auto& [title, entry] : entries_) {
    if (entry.fault.empty()) continue;
    faults += fmt::format("{}{}: {}", faults.empty() ? "" : "\n", title, entry.fault);
  }
  return faults;
}

// One call at a time, or an older body could land last.
void Upkeep::Apply(Entry& entry) {
  if (entry.call) return;
  entry.retry.Cancel();
  kube::Json body = entry.wanted.body;
  if (entry.reclaims_address) body["spec"].emplace("clusterIP", entry.address);
  entry.call = client_.Call(client_.In(entry.wanted.kind).Apply(std::move(body)),
                            [this, &entry, sent = entry.wanted.body](const kube::Reply& reply) {
                              OnApplied(entry, reply, sent != entry.wanted.body);
                            });
}

void Upkeep::OnApplied(Entry& entry, const kube::Reply& reply, bool outdated) {
  const kube::Pending finished = std::exchange(entry.call, nullptr);
  // An apply with a field that the kind does not have gets 500.
  const bool refused = reply.status >= 400 && reply.status <= 500 && reply.status != 429;
  if (reply.ok()) {
    const kube::Json object = reply.Object();
    entry.address = kube::TextAt(object, "/spec/clusterIP");
    entry.fault.clear();
    entry.applied_at = client_.loop().Now();
  } else {
    if (reply.message != entry.fault) {
      LogWarning("cannot apply the {}: {}",
                 TitleOf(entry.wanted.kind, kube::NameOf(entry.wanted.body)), reply.message);
    }
    if (refused && !entry.reclaims_address) entry.fault = reply.message;
    ApplyLater(entry);
  }
  if (reply.ok() || refused) entry.reclaims_address = false;
  if (outdated) Apply(entry);
  on_change_();
}

void Upkeep::ApplyLater(Entry& entry) {
  entry.pause = std::clamp(entry.pause * 2, kFirstRepairPause, kLongestRepairPause);
  entry.retry.After(entry.pause, [this, &entry] { Apply(entry); });
}

void Upkeep::OnDeleted(const kube::Kind& kind, const kube::Json& object) {
  const std::string title = TitleOf(kind, kube::NameOf(object));
  present_.erase(title);
  if (kind.name == kube::kService.name) own_services_.erase(kube::NameOf(object));
  const auto found = entries_.find(title);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  LogWarning("the {} was deleted, and is made again", title);
  // Running Pods know a Service by its address.
  entry.reclaims_address = !entry.address.empty();
  if (client_.loop().Now() - entry.applied_at > kLongestRepairPause) entry.pause = {};
  ApplyLater(entry);
}

// What came and went between two lists is never told as deleted.
void Upkeep::OnListed(const kube::Kind& kind) {
  for (auto& [title, entry] : entries_) {
    if (entry.wanted.kind.name == kind.name && !present_.contains(title)) ApplyLater(entry);
  }
}

void Upkeep::DeleteUnwantedServices() {
  if (entries_.empty()) return;
  for (auto& [name, deletion] : own_services_) {
    if (entries_.contains(TitleOf(kube::kService, name))) {
      deletion.reset();
    } else if (!deletion) {
      const auto on_done = [this, service = name](const kube::Reply& reply) {
        if (reply.ok() || reply.missing()) return;
        LogWarning("cannot delete the Service {}: {}", service, reply.message);
        own_services_.at(service).reset();
      };
      deletion = client_.Call(client_.In(kube::kService).Delete(name), on_done);
    }
  }
}

}  // namespace muster::service
