// The certificate that the public ports show, kept up with its options and its files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "spec/model.h"
#include "tls/context.h"

namespace muster::gateway {

// Files that cannot be used, as in the middle of a renewal, leave the last good ones in force.
class Certificate {
 public:
  void SetOptions(const std::optional<spec::TlsOptions>& options);

  // Whether clients must use TLS, even if they cannot.
  [[nodiscard]] bool required() const { return options_.has_value(); }
  [[nodiscard]] bool missing() const { return required() && !context_; }

  // For a new connection, or null. Looks at the files at most once a second.
  [[nodiscard]] const tls::Context* At(Time now);

 private:
  using Stamps = std::vector<std::filesystem::file_time_type>;

  void Refresh();

  std::optional<spec::TlsOptions> options_;
  std::optional<tls::Context> context_;
  Stamps loaded_;        // Empty until the files of the present options have been loaded.
  std::string problem_;  // The last one logged.
  Time next_look_;
};

}  // namespace muster::gateway
