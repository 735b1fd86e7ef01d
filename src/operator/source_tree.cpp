#include "operator/source_tree.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "operator/excludes.h"
#include "spec/findings.h"

namespace muster::service {
namespace {

class Walk {
 public:
  Walk(fs::path root, const std::vector<std::string>& excludes, fs::path state_dir, Links links)
      : root_(std::move(root)),
        excludes_(excludes),
        state_dir_(std::move(state_dir)),
        links_(links) {}

  std::vector<SourceEntry> Run() && {
    ancestors_.insert(fs::canonical(root_));
    VisitContent({});
    return std::move(entries_);
  }

 private:
  void VisitContent(const fs::path& folder) {
    std::set<fs::path> names;
    for (const auto& entry : fs::directory_iterator(root_ / folder)) {
      names.insert(entry.path().filename());
    }
    for (const fs::path& name : names) {
      if (name != ".git" && name != "__pycache__") Visit(folder / name);
    }
  }

  void Visit(const fs::path& path) {
    std::error_code error;
    const fs::file_status status = fs::status(root_ / path, error);
    if (IsExcluded(excludes_, path, fs::is_directory(status))) return;
    if (links_ == Links::kInside && fs::is_symlink(root_ / path)) RequireInside(path);
    if (error == std::errc::permission_denied) throw fs::filesystem_error("", root_ / path, error);
    if (fs::is_directory(status)) VisitFolder(path);
    if (fs::is_regular_file(status)) VisitFile(path, status.permissions());
  }

  void RequireInside(const fs::path& link) const {
    const fs::path full = root_ / link;
    std::error_code error;
    const fs::path target =
        fs::weakly_canonical(full.parent_path() / fs::read_symlink(full), error);
    if (!error && *target.lexically_relative(fs::canonical(root_)).begin() != "..") return;
    throw BadSource(
        fmt::format("its link {} leads outside it, or in a circle. Remove the link, or list it "
                    "under runtime_env.excludes",
                    spec::Quote(link.native())));
  }

  void VisitFolder(const fs::path& path) {
    const fs::path real = fs::canonical(root_ / path);
    const bool is_environment = fs::exists(real / "pyvenv.cfg") || fs::exists(real / "conda-meta");
    if (is_environment || real == state_dir_) return;
    if (!ancestors_.insert(real).second) return;  // A link that leads back up.
    Add({path, SourceEntry::Kind::kFolder});
    VisitContent(path);
    ancestors_.erase(real);
  }

  void VisitFile(const fs::path& path, fs::perms permissions) {
    bytes_ += fs::file_size(root_ / path);
    if (bytes_ > kMaxSnapshotBytes) TooLarge(fmt::format("{} MiB", kMaxSnapshotBytes >> 20), path);
    const bool executable = (permissions & fs::perms::owner_exec) != fs::perms::none;
    Add({path, executable ? SourceEntry::Kind::kExecutable : SourceEntry::Kind::kFile});
  }

  void Add(SourceEntry entry) {
    if (entries_.size() == kMaxSnapshotEntries) {
      TooLarge(fmt::format("{} files and folders", kMaxSnapshotEntries), entry.path);
    }
    entries_.push_back(std::move(entry));
  }

  [[noreturn]] static void TooLarge(const std::string& limit, const fs::path& reached_at) {
    throw BadSource(fmt::format(
        "it holds more than {} (the limit was reached at {}). List what the application does not "
        "need under runtime_env.excludes",
        limit, reached_at.string()));
  }

  fs::path root_;
  const std::vector<std::string>& excludes_;
  fs::path state_dir_;
  Links links_;
  std::set<fs::path> ancestors_;
  std::vector<SourceEntry> entries_;
  std::uintmax_t bytes_ = 0;
};

}  // namespace

std::vector<SourceEntry> ListSource(const fs::path& folder,
                                    const std::vector<std::string>& excludes,
                                    const fs::path& state_dir, Links links) {
  try {
    if (!fs::exists(folder)) throw BadSource("it does not exist");
    if (!fs::is_directory(folder)) throw BadSource("it is not a folder");
    return Walk(folder, excludes, state_dir, links).Run();
  } catch (const fs::filesystem_error& error) {
    throw BadSource(
        fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
  }
}

}  // namespace muster::service
