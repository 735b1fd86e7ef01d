#include "store/kube_scope.h"

#include <algorithm>
#include <cstdlib>

#include "base/digest.h"
#include "base/json.h"
#include "base/log.h"
#include "kube/chunks.h"
#include "store/kube_store.h"

namespace muster::store {
namespace {

using kube::Json;

constexpr const char* kAnchorFormat = "1";
constexpr const char* kAnchorLabel = "muster.dev/anchor";  // A chunk's: the anchor's uid.
constexpr const char* kTermLabel = "muster.dev/term";

// Every commit sends the recent changes, so past this they become a snapshot.
constexpr std::size_t kMaxRecentBytes = std::size_t{96} << 10;
constexpr int kMaxConflicts = 20;
constexpr int kTestFailed = 422;
constexpr Duration kAnchorTimeout = std::chrono::seconds(5);

Term ParseTerm(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }
Term TermOf(const Json& anchor) { return ParseTerm(kube::TextAt(anchor, "/data/term")); }

kube::Reply CallBriefly(kube::Client& client, kube::Request request) {
  request.timeout = kAnchorTimeout;
  return client.Call(std::move(request));
}

}  // namespace

Json EmptyAnchorData() { return {{"format", kAnchorFormat}, {"term", "0"}, {"snapshot", "[]"}}; }

std::optional<Json> ReadAnchor(kube::Client& client, const kube::Names& names,
                               const std::string& scope) {
  const std::string name = names.Anchor(scope);
  const kube::Reply reply = CallBriefly(client, client.In(kube::kConfigMap).Get(name));
  if (reply.missing()) return std::nullopt;
  reply.Check("read the ConfigMap " + name);
  Json anchor = reply.Object();
  if (kube::LabelOf(anchor, kube::kServiceLabel) != names.service ||
      kube::LabelOf(anchor, kube::kRoleLabel) != kube::role::kRecord) {
    throw Error(fmt::format(
        "Muster keeps its state in a ConfigMap named {}, but something else has that name; rename "
        "that or the service",
        name));
  }
  return anchor;
}

KubeScope::KubeScope(kube::Client& client, kube::Names names, std::string scope)
    : client_(client), names_(std::move(names)), scope_(std::move(scope)) {
  RaiseTerm();
  try {
    Load();
  } catch (const Error& error) {
    Refresh();  // A later term may have replaced the snapshot.
    throw Error(fmt::format("cannot load the state in the ConfigMap {}: {}", names_.Anchor(scope_),
                            error.what()));
  }
  FindLitter();
}

void KubeScope::RaiseTerm() {
  const std::string name = names_.Anchor(scope_);
  for (int conflicts = 0; conflicts < kMaxConflicts; ++conflicts) {
    const auto anchor = ReadAnchor(client_, names_, scope_);
    if (!anchor) {
      throw Error(fmt::format("there is no record of '{}': no ConfigMap {}", scope_, name));
    }
    if (const auto format = kube::TextAt(*anchor, "/data/format"); format != kAnchorFormat) {
      throw Error(fmt::format("the ConfigMap {} has format '{}', and this Muster reads only {}",
                              name, format, kAnchorFormat));
    }
    // Conditional on the term alone, or a holder that commits without pause could starve us.
    term_ = TermOf(*anchor) + 1;
    const Json steps{
        {{"op", "test"}, {"path", "/data/term"}, {"value", kube::TextAt(*anchor, "/data/term")}},
        {{"op", "replace"}, {"path", "/data/term"}, {"value", std::to_string(term_)}}};
    kube::Request request = client_.In(kube::kConfigMap).Patch(name, steps);
    request.content_type = "application/json-patch+json";
    const kube::Reply reply = CallBriefly(client_, std::move(request));
    if (reply.status == kTestFailed || reply.conflict() || reply.missing()) continue;
    reply.Check("claim the ConfigMap " + name);
    anchor_ = reply.Object();
    return;
  }
  throw Error(fmt::format("cannot claim the ConfigMap {}: something keeps changing it", name));
}

void KubeScope::Load() {
  chunks_ = FromJson<std::vector<std::string>>(kube::TextAt(anchor_, "/data/snapshot"));
  if (!chunks_.empty()) snapshot_ = Expand(kube::ReadChunks(client_, chunks_));
  if (const auto recent = kube::TextAt(anchor_, "/binaryData/recent"); !recent.empty()) {
    recent_ = Expand(kube::FromBase64(recent));
  }
}

// What earlier terms wrote and did not publish, or replaced and did not delete.
void KubeScope::FindLitter() {
  const kube::Selector ours = kube::SelectLabels({{kAnchorLabel, kube::UidOf(anchor_)}});
  for (const Json& chunk : client_.List(client_.In(kube::kConfigMap), ours, true)) {
    const std::string name = kube::NameOf(chunk);
    if (ParseTerm(kube::LabelOf(chunk, kTermLabel)) < term_ &&
        std::ranges::find(chunks_, name) == chunks_.end()) {
      litter_.push_back(name);
    }
  }
}

void KubeScope::SweepLitter() {
  try {
    kube::DeleteChunks(client_, std::exchange(litter_, {}));
  } catch (const Error& error) {
    LogWarning("{}; the next term will try again", error.what());
  }
}

std::map<std::string, std::string> KubeScope::Records() const {
  std::map<std::string, std::string> records;
  for (auto& [key, value] : Merged(recent_)) records.emplace(key, std::move(*value));
  return records;
}

Changes KubeScope::Merged(const Changes& recent) const {
  Changes merged = recent;
  merged.insert(snapshot_.begin(), snapshot_.end());
  std::erase_if(merged, [](const auto& entry) { return !entry.second; });
  return merged;
}

void KubeScope::Commit(std::span<const Write> writes) {
  if (writes.empty()) return Refresh();
  Changes recent = recent_;
  for (const Write& write : writes) recent[write.key] = write.value;
  std::erase_if(
      recent, [&](const auto& entry) { return !entry.second && !snapshot_.contains(entry.first); });

  if (SizeOf(recent) <= kMaxRecentBytes) {
    Publish(chunks_, recent);
    recent_ = std::move(recent);
  } else {
    Changes records = Merged(recent);
    const auto chunks = WriteSnapshot(records);
    Publish(chunks, {});
    litter_.resize(litter_.size() - chunks.size());
    litter_.insert(litter_.end(), chunks_.begin(), chunks_.end());
    chunks_ = chunks;
    snapshot_ = std::move(records);
    recent_.clear();
  }
  SweepLitter();
}

// Adds the chunks to the end of the litter, where they stay unless they are published.
std::vector<std::string> KubeScope::WriteSnapshot(const Changes& records) {
  if (SizeOf(records) > kMaxKubeScopeBytes) {
    throw Error(fmt::format("the records of '{}' would pass the limit on Kubernetes, {} MiB",
                            scope_, kMaxKubeScopeBytes >> 20));
  }
  Refresh();  // So that a term that is over, or cannot reach the anchor, leaves little behind.
  const std::string bytes = Compress(records);
  const std::string stem = fmt::format("{}-{}-{}", names_.Anchor(scope_), term_, RandomHex(6));
  kube::Labels labels = names_.LabelsOf(kube::role::kRecord);
  labels[kAnchorLabel] = kube::UidOf(anchor_);
  labels[kTermLabel] = std::to_string(term_);
  auto chunks = kube::ChunkNames(stem, bytes.size());
  litter_.insert(litter_.end(), chunks.begin(), chunks.end());
  kube::WriteChunks(client_, stem, bytes,
                    kube::Metadata(stem, labels, kube::AsOwner(kube::kConfigMap, anchor_)));
  return chunks;
}

// Writes the whole content, so it does not matter whether an earlier try that got no reply took
// effect. The serial makes each write a change, after which no such try still can.
void KubeScope::Publish(const std::vector<std::string>& chunks, const Changes& recent) {
  Json anchor{{"data", EmptyAnchorData()}};
  anchor["data"].update({{"term", std::to_string(term_)},
                         {"serial", std::to_string(++serial_)},
                         {"snapshot", ToJson(chunks)}});
  anchor["binaryData"]["recent"] = kube::ToBase64(Compress(recent));
  for (int conflicts = 0; conflicts < kMaxConflicts; ++conflicts) {
    anchor["metadata"] = anchor_["metadata"];
    if (TryWrite(anchor)) return;
    Refresh();
  }
  throw Error(fmt::format("cannot write the ConfigMap {}: something keeps changing it",
                          names_.Anchor(scope_)));
}

bool KubeScope::TryWrite(Json anchor) {
  anchor["metadata"].erase("managedFields");
  const kube::Reply reply = CallBriefly(
      client_, kube::MetadataOnly(client_.In(kube::kConfigMap).Update(std::move(anchor))));
  if (reply.conflict() || reply.missing()) return false;
  reply.Check("write the ConfigMap " + names_.Anchor(scope_));
  anchor_["metadata"] = reply.Object()["metadata"];
  return true;
}

void KubeScope::Refresh() {
  auto anchor = ReadAnchor(client_, names_, scope_);
  if (!anchor || kube::UidOf(*anchor) != kube::UidOf(anchor_) || TermOf(*anchor) != term_) {
    throw Superseded(fmt::format("term {} of '{}' is over", term_, scope_));
  }
  anchor_ = std::move(*anchor);
}

}  // namespace muster::store
