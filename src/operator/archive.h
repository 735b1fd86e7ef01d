// Fetches and unpacks a working_dir archive.
//
// Both block. They throw BadSource if the fault is the archive's or its server's, and Error if they
// cannot write or are stopped. No message has an address in it, since one may hold a secret.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <string>

#include "base/files.h"
#include "base/time.h"
#include "operator/source_tree.h"

namespace muster::service {

struct ArchiveLimits {
  std::uintmax_t packed_bytes = kMaxSnapshotBytes;
  std::uintmax_t unpacked_bytes = kMaxSnapshotBytes;
  std::size_t entries = kMaxSnapshotEntries;
  int redirects = 10;
  Duration download_time = std::chrono::minutes(5);
};

// Saves what an `https` address gives as the new file `file`.
void Download(const std::string& address, const fs::path& file, const ArchiveLimits& limits,
              const std::stop_token& stop);

// Unpacks a zip or tar file into the empty `folder`, and writes nowhere else. Returns where the
// content starts: that folder, or the lone one in it. Links may still lead anywhere.
fs::path Unpack(const fs::path& file, const fs::path& folder, const ArchiveLimits& limits,
                const std::stop_token& stop);

}  // namespace muster::service
