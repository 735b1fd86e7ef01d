// The snapshots and pickles under Layout::Code(), each named by the digest of its content.
//
// Calls block for as long as the disk takes, and only one may run at a time. What they return is
// durable. They throw Error if the state folder cannot be written.
#pragma once

#include <functional>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "operator/source_tree.h"
#include "protocol/layout.h"

namespace muster::service {

inline constexpr std::size_t kMaxPickleBytes = std::size_t{100} << 20;

class CodeStore {
 public:
  explicit CodeStore(const protocol::Layout& layout);

  // Throws BadSource if the fault is the folder's.
  [[nodiscard]] std::string AddFolder(const fs::path& folder,
                                      const std::vector<std::string>& excludes,
                                      const std::stop_token& stop) const;

  // `address` is an `https` one, which is fetched each time, or a path. The digest is that of a
  // folder with the same files. Throws BadSource if the fault is the archive's or its server's.
  [[nodiscard]] std::string AddArchive(const std::string& address,
                                       const std::vector<std::string>& excludes,
                                       const std::stop_token& stop) const;

  // A folder that holds just the package or the file at `path`. Throws as AddFolder does.
  [[nodiscard]] std::string AddModule(const fs::path& path, const std::stop_token& stop) const;

  [[nodiscard]] std::string AddPickle(std::string_view pickle) const;

  // Removes all other code, as far as it can. Never throws.
  void KeepOnly(const std::set<std::string>& digests) const;

  // Lends `use` a store that gives the same digests, and is removed afterwards.
  void WithTrialStore(const std::function<void(const CodeStore&)>& use) const;

  [[nodiscard]] fs::path PathOf(const std::string& digest) const { return root_ / digest; }

 private:
  [[nodiscard]] std::string AddSnapshot(const fs::path& folder,
                                        const std::vector<SourceEntry>& entries,
                                        const std::stop_token& stop) const;

  fs::path state_dir_;
  fs::path root_;
};

}  // namespace muster::service
