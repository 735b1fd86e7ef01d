// The dashboard's files, as they were in web/app when Muster was built.
#pragma once

#include <span>
#include <string_view>

namespace muster::pages {

struct File {
  std::string_view path;  // Such as "views/nodes.js".
  std::string_view content;
};

std::span<const File> Files();

}  // namespace muster::pages
