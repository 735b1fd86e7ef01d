// `muster kube convert`. Does no I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spec/parse.h"

namespace muster::manager {

// What a plain Serve config does not say.
struct ConvertOptions {
  std::optional<std::string> image;
  std::optional<std::string> name;  // By default, that of the file.
};

// YAML in which each RayService of `text`, or the Serve config that it is, has become a
// MusterService. The warnings name all that was dropped. `source` is the file's path.
[[nodiscard]] spec::Checked<std::string> Convert(std::string_view text, const std::string& source,
                                                 const ConvertOptions& options);

}  // namespace muster::manager
