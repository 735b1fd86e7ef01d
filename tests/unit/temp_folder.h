// A new folder that is deleted with all it holds.
#pragma once

#include <filesystem>

#include "base/digest.h"

namespace muster {

class TempFolder {
 public:
  TempFolder() { std::filesystem::create_directory(path_); }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ = std::filesystem::canonical(std::filesystem::temp_directory_path()) /
                                ("muster-test-" + RandomHex(8));
};

}  // namespace muster
