#include "pod_operator/spec_follower.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <boost/algorithm/string/join.hpp>

#include "base/json.h"

namespace muster::service {
namespace {

constexpr Duration kApplyRetryPause = std::chrono::seconds(2);
constexpr Duration kFetchRetryPause = std::chrono::seconds(30);

// How many of them have code that could not be fetched.
std::ptrdiff_t CountUnfetched(const auto& apps) {
  return std::ranges::count_if(apps, [](const auto& app) { return !app.problem.empty(); });
}

std::vector<Intake> DeclaredApps(const Intent& intent) {
  std::vector<Intake> apps;
  for (const spec::Submission& app : intent.apps) {
    if (app.declarative) apps.push_back({app.config, app.code});
  }
  return apps;
}

}  // namespace

SpecFollower::SpecFollower(net::Loop& loop, Parts parts)
    : loop_(loop), parts_(std::move(parts)), retry_(loop) {}

void SpecFollower::Follow(SpecVersion version) {
  if (version.generation <= latest_.generation) return;
  latest_ = std::move(version);
  Advance();
}

std::int64_t SpecFollower::generation() const {
  return std::max(rejected_, parts_.platform.record().applied.generation);
}

std::string SpecFollower::rejection() const {
  return rejected_ > parts_.platform.record().applied.generation ? rejection_ : "";
}

// A generation in force is applied again only to fetch what could not be fetched.
void SpecFollower::Advance() {
  const ServiceRecord& record = parts_.platform.record();
  const std::int64_t generation = latest_.generation;
  if (busy_ || generation == rejected_ || generation < record.applied.generation) return;
  if (generation == record.applied.generation && CountUnfetched(record.intent.apps) == 0) return;
  auto checked = spec::ParseResourceSpec(Dump(latest_.spec));
  if (!checked.value) return Reject(generation, boost::join(checked.errors, "\n"));
  busy_ = true;
  parts_.editor.Submit(ChangeTo(*checked.value), std::bind_front(&SpecFollower::Conclude, this,
                                                                 generation, checked.warnings));
}

// An archive is fetched when `serveConfigV2` changes, and for a restart: an edit of `suspend`, say,
// must not roll out whatever its address holds by now.
Editor::Change SpecFollower::ChangeTo(const spec::ResourceSpec& resource) {
  const ServiceRecord& record = parts_.platform.record();
  const AppliedSpec applied = AsApplied(latest_);
  ConfigRequest request{.config = resource.config, .restart = AsksForRestart(record, latest_)};
  const bool keeps_code = applied.serve_config_digest == record.applied.serve_config_digest &&
                          !request.restart && CountUnfetched(record.intent.apps) == 0;
  if (keeps_code) request.config.applications.clear();

  const auto taken = std::make_shared<ConfigChange>();
  const auto prepare = [&changes = parts_.changes, request, resource,
                        taken](const std::stop_token& stop) {
    for (const spec::PickledApp& app : resource.pickled) changes.RequirePickle(app);
    *taken = changes.TakeConfig(request, stop);
  };
  const auto store = [this, applied, keeps_code, resource, taken] {
    const ServiceRecord& before = parts_.platform.record();
    if (applied.generation < before.applied.generation ||
        (applied.generation == before.applied.generation &&
         CountUnfetched(taken->apps) >= CountUnfetched(before.intent.apps))) {
      throw Refusal(Refusal::Kind::kPrecondition, "it brings nothing new");
    }
    if (keeps_code) taken->apps = DeclaredApps(before.intent);
    ServiceRecord after = WithSpec(before, resource, *taken, loop_.Now());
    after.applied = applied;
    parts_.platform.Commit(std::move(after));
    return std::vector<std::string>();
  };
  return {prepare, store};
}

void SpecFollower::Conclude(std::int64_t generation, const std::vector<std::string>& warnings,
                            const std::variant<Accepted, Refusal>& outcome) {
  using enum Refusal::Kind;
  busy_ = false;
  Duration pause = kFetchRetryPause;
  if (const auto* refusal = std::get_if<Refusal>(&outcome); refusal == nullptr) {
    Tell(Severity::kInfo, "spec_applied",
         fmt::format("Generation {} is in force, as revision {}.", generation,
                     std::get<Accepted>(outcome).revision));
    for (const std::string& warning : warnings) Tell(Severity::kWarning, "spec_warning", warning);
  } else if (refusal->kind() == kUnavailable || refusal->kind() == kCannotStore) {
    Tell(Severity::kWarning, "spec_delayed",
         fmt::format("Generation {} is not in force yet: {}", generation, refusal->what()));
    pause = kApplyRetryPause;
  } else if (refusal->kind() != kPrecondition) {
    Reject(generation, refusal->what());
  }
  retry_.After(latest_.generation > generation ? Duration::zero() : pause, [this] { Advance(); });
}

void SpecFollower::Reject(std::int64_t generation, const std::string& why) {
  rejected_ = generation;
  rejection_ = why;
  Tell(Severity::kError, "spec_rejected",
       fmt::format("Generation {} changes nothing: {}", generation, why));
  parts_.on_rejection();
}

void SpecFollower::Tell(Severity severity, std::string kind, std::string message) {
  Log(severity, message);
  parts_.events.Add({.time = loop_.Now(),
                     .severity = severity,
                     .kind = std::move(kind),
                     .message = std::move(message)});
}

}  // namespace muster::service
