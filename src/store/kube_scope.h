// One term of one scope of the Kubernetes store.
//
// The anchor ConfigMap holds the term, the names of a snapshot's chunks, and the changes since that
// snapshot. Every claim and commit takes effect by one conditional write of the anchor, and that is
// the whole fence: chunks never change, their names are never used again, and one is deleted only
// when no anchor can name it any more.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "kube/client.h"
#include "kube/names.h"
#include "store/kube_records.h"
#include "store/store.h"

namespace muster::store {

// The "data" of a new anchor.
[[nodiscard]] kube::Json EmptyAnchorData();

// Absent if there is none. Throws Error if the ConfigMap of that name is not this service's anchor.
[[nodiscard]] std::optional<kube::Json> ReadAnchor(kube::Client& client, const kube::Names& names,
                                                   const std::string& scope);

class KubeScope {
 public:
  // Starts the next term, and loads the records.
  KubeScope(kube::Client& client, kube::Names names, std::string scope);

  [[nodiscard]] Term term() const { return term_; }
  [[nodiscard]] std::map<std::string, std::string> Records() const;

  void Commit(std::span<const Write> writes);

 private:
  void RaiseTerm();
  void Load();
  void FindLitter();
  void SweepLitter();

  [[nodiscard]] Changes Merged(const Changes& recent) const;
  std::vector<std::string> WriteSnapshot(const Changes& records);
  void Publish(const std::vector<std::string>& chunks, const Changes& recent);
  // False after a conflict.
  bool TryWrite(kube::Json anchor);
  // Throws Superseded unless the term is still ours.
  void Refresh();

  kube::Client& client_;
  kube::Names names_;
  std::string scope_;
  Term term_ = 0;
  kube::Json anchor_;  // As last seen. Only its metadata is kept up to date.
  std::vector<std::string> chunks_;
  Changes snapshot_;  // Has no deletions.
  Changes recent_;
  std::int64_t serial_ = 0;
  std::vector<std::string> litter_;  // Chunks to delete after the next write of the anchor.
};

}  // namespace muster::store
