// A folder that lasts for one test.
#pragma once

#include <fstream>
#include <string_view>

#include "base/digest.h"
#include "base/files.h"

namespace muster {

class TempFolder {
 public:
  TempFolder() { fs::create_directory(path_); }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() { fs::remove_all(path_); }

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

  void Append(const fs::path& name, std::string_view content) const {
    fs::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::app) << content;
  }

 private:
  fs::path path_ = fs::canonical(fs::temp_directory_path()) / ("muster-test-" + RandomHex(8));
};

}  // namespace muster
