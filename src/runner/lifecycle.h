// All of a runner's decisions: what it does to its process, when, and what it reports.
// Does no I/O and reads no clock.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "protocol/fence.h"
#include "protocol/runner.h"

namespace muster::runner {

// Whose process the kernel has just killed for want of memory, as far as can be told.
enum class OomKill { kNone, kOnMachine, kInCgroup, kOurs };

// What the shell sees of the process.
namespace event {
// Until its packages are installed, tells what is being done about them.
struct Installing {
  std::string progress;
};
struct Installed {};
// Python is slow to start.
struct Starting {
  std::string progress;
  std::string stack;
};
struct Ready {};
struct Configured {};
struct Described {
  std::string description;
};
// The start, the import or the last Configure failed.
struct Failed {
  std::string error;
};
// Answers CheckHealth. While a command starts, tells why it is not ready yet.
struct Health {
  std::string error;  // Empty if healthy.
};
struct Answered {
  protocol::Query answer;
};
struct LaunchFailed {
  std::string error;
};
// The whole tree is gone, and all that it said has been passed on.
struct Ended {
  std::string how;  // "exited with status 1".
  std::string last_output;
  bool by_sigkill = false;  // Or it is a shell that passes that on.
  OomKill oom_kill = OomKill::kNone;
};
}  // namespace event
using Event = std::variant<event::Installing, event::Installed, event::Starting, event::Ready,
                           event::Configured, event::Described, event::Failed, event::Health,
                           event::Answered, event::LaunchFailed, event::Ended>;

namespace action {
struct Launch {
  protocol::Orders orders;
};
struct Configure {
  protocol::Settings settings;
  bool force = false;
};
// A command's replaces one that is unanswered. The Python host is never asked twice.
struct CheckHealth {};
struct Ask {
  protocol::Query question;
};
struct Terminate {};
struct KillTree {};
}  // namespace action
using Action = std::variant<action::Launch, action::Configure, action::CheckHealth, action::Ask,
                            action::Terminate, action::KillTree>;

class Lifecycle {
 public:
  void Obey(const protocol::Orders& orders, Time now);
  void Observe(const Event& event, Time now);

  // What to do now. Call it after each of the calls above, and at the deadline.
  [[nodiscard]] std::vector<Action> Advance(Time now);
  [[nodiscard]] std::optional<Time> Deadline() const;

  [[nodiscard]] const protocol::Report& report() const { return report_; }

 private:
  struct Configuration {
    protocol::Settings settings;
    std::optional<Time> deadline;  // Absent once it has timed out.
  };

  void OnInstalled(Time now);
  void OnReady(Time now);
  void OnConfigured(const std::optional<std::string>& error);
  void OnFailed(const std::string& error, Time now);
  void OnHealth(const std::string& error);
  void OnEnded(const event::Ended& ended);

  void NoteFailure(protocol::Mishap mishap, std::string_view summary, std::string_view error);
  void Stop(Duration within, Time now);
  void KillBy(Time deadline);
  void AdvanceStart(Time now);
  void AdvanceSettings(Time now);
  void AdvanceHealth(Time now);
  void Reject(const protocol::Settings& settings, std::string_view error);
  void CountFailedCheck(std::string_view error);
  [[nodiscard]] bool Serving() const;
  [[nodiscard]] bool Configuring() const;
  [[nodiscard]] bool ChecksPause() const;
  [[nodiscard]] Time StartDeadline() const;
  [[nodiscard]] Time NextCheck() const;

  protocol::Report report_;
  std::vector<Action> actions_;
  protocol::Fence fence_;
  protocol::Job job_ = protocol::Job::kServe;
  bool is_command_ = false;

  std::optional<Duration> installing_for_;  // How long its packages may take, until they are there.
  protocol::Settings launched_with_;

  // The start is decided, for good or ill, and only the end of the tree is awaited.
  bool finishing_ = false;
  bool timed_out_ = false;
  std::string traceback_;
  std::string description_;
  std::optional<Time> kill_at_;

  protocol::Settings wanted_;
  std::optional<Configuration> configuring_;
  bool half_changed_ = false;

  std::int64_t asked_ = 0;  // The serial of the last question passed on.

  Time last_check_at_;
  bool check_running_ = false;     // One has begun, and has not been counted.
  bool check_unanswered_ = false;  // The process still owes an answer, in time or not.
};

}  // namespace muster::runner
