// Applies each new generation of the resource's spec, in turn with the control API's changes.
#pragma once

#include <optional>
#include <string>

#include "operator/editor.h"
#include "pod_operator/event_writer.h"
#include "pod_operator/pod_changes.h"

namespace muster::service {

class SpecFollower {
 public:
  struct Parts {
    Platform& platform;
    PodChanges& changes;
    Editor& editor;
    EventWriter& events;
    net::Callback on_rejection;
  };

  SpecFollower(net::Loop& loop, Parts parts);

  // May be given a generation again, and one that is in force.
  void Follow(SpecVersion version);

  // The latest that was applied or rejected.
  [[nodiscard]] std::int64_t generation() const;

  // Why that one is not in force, or empty.
  [[nodiscard]] std::string rejection() const;

 private:
  void Advance();
  Editor::Change ChangeTo(const spec::ResourceSpec& resource);
  void Conclude(std::int64_t generation, const std::vector<std::string>& warnings,
                const std::variant<Accepted, Refusal>& outcome);
  void Reject(std::int64_t generation, const std::string& why);
  void Tell(Severity severity, std::string kind, std::string message);

  net::Loop& loop_;
  Parts parts_;
  SpecVersion latest_;
  bool busy_ = false;
  std::int64_t rejected_ = 0;
  std::string rejection_;
  net::Timer retry_;
};

}  // namespace muster::service
