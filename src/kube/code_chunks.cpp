#include "kube/code_chunks.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"

namespace muster::kube {
namespace {

constexpr const char* kDigestLabel = "muster.dev/digest";
constexpr const char* kStemAnnotation = "muster.dev/stem";
constexpr const char* kSizeAnnotation = "muster.dev/size";

// A whole digest is one character too long for a label.
std::string Shortened(const std::string& digest) { return digest.substr(0, 40); }

Labels CodeLabels(const Names& names, const std::string& digest) {
  Labels labels = names.LabelsOf(role::kCode);
  labels[kDigestLabel] = Shortened(digest);
  return labels;
}

}  // namespace

CodeChunks::CodeChunks(Client& client, std::string service)
    : client_(client), names_{std::move(service)} {}

void RequireSmallEnough(std::string_view packed) {
  if (packed.size() > kMaxCodeBytes) {
    throw Error(fmt::format(
        "the code takes {:.1f} MiB, and the limit on Kubernetes is {} MiB; put large files in the "
        "image or on a volume, or have replicas download them",
        static_cast<double>(packed.size()) / (1 << 20), kMaxCodeBytes >> 20));
  }
}

void CodeChunks::Put(const std::string& digest, std::string_view packed, const Owner& owner) {
  RequireSmallEnough(packed);
  if (!Find(digest).empty()) return;
  // Named after the bytes too, so that two packings of one thing are never mixed.
  const std::string stem =
      fmt::format("{}-code-{:.20}-{:.8}", names_.service, digest, DigestOf(packed));
  Json metadata = Metadata(stem, CodeLabels(names_, digest), owner);
  metadata["annotations"] = {{kStemAnnotation, stem},
                             {kSizeAnnotation, std::to_string(packed.size())}};
  WriteChunks(client_, stem, packed, metadata);
}

std::vector<std::string> CodeChunks::Find(const std::string& digest) {
  const Json chunks = client_.List(client_.In(kConfigMap), SelectLabels(CodeLabels(names_, digest)),
                                   /*metadata_only=*/true);
  std::set<std::string> present;
  for (const Json& chunk : chunks) present.insert(NameOf(chunk));
  for (const Json& chunk : chunks) {
    const std::size_t size =
        std::strtoull(AnnotationOf(chunk, kSizeAnnotation).c_str(), nullptr, 10);
    auto names = ChunkNames(AnnotationOf(chunk, kStemAnnotation), std::min(size, kMaxCodeBytes));
    if (std::ranges::all_of(names, [&](const auto& name) { return present.contains(name); })) {
      return names;
    }
  }
  return {};
}

std::string CodeChunks::Get(const std::string& digest) {
  const auto names = Find(digest);
  if (names.empty()) {
    throw Error(fmt::format("the ConfigMaps of the code {:.12} are gone; deploy it again", digest));
  }
  return ReadChunks(client_, names);
}

void CodeChunks::KeepOnly(const std::set<std::string>& digests) {
  std::set<std::string> kept;
  for (const std::string& digest : digests) kept.insert(Shortened(digest));
  std::vector<std::string> unused;
  for (const Json& chunk :
       client_.List(client_.In(kConfigMap), names_.Select(role::kCode), /*metadata_only=*/true)) {
    if (!kept.contains(LabelOf(chunk, kDigestLabel))) unused.push_back(NameOf(chunk));
  }
  DeleteChunks(client_, unused);
}

}  // namespace muster::kube
