// Takes code in as a deploy would, into a folder that goes with it.
#pragma once

#include <cstdlib>
#include <string>

#include "base/error.h"
#include "operator/code_store.h"

namespace muster::cli {

class PassingStore {
 public:
  PassingStore() : layout_(MakeFolder()), store_(layout_) { fs::create_directory(layout_.Code()); }
  PassingStore(const PassingStore&) = delete;
  ~PassingStore() {
    std::error_code ignored;
    fs::remove_all(layout_.root(), ignored);
  }

  [[nodiscard]] const service::CodeStore& get() const { return store_; }
  [[nodiscard]] const protocol::Layout& layout() const { return layout_; }

 private:
  static fs::path MakeFolder() {
    std::string path = fs::temp_directory_path() / "muster-code-XXXXXX";
    if (::mkdtemp(path.data()) == nullptr) ThrowErrno("cannot make " + path);
    return fs::canonical(path);
  }

  protocol::Layout layout_;
  service::CodeStore store_;
};

}  // namespace muster::cli
