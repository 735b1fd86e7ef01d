#include "operator/plan_route.h"

#include <chrono>
#include <utility>

#include <fmt/core.h>

#include "operator/api_requests.h"
#include "operator/plan_views.h"
#include "plan/planner.h"

namespace muster::service {

struct PlanRoute::Job {
  net::Respond respond;
  plan::Question question;
  std::vector<std::string> snapshots;
  std::vector<std::string> warnings;  // Those that the change itself would give.
  std::string body;
};

namespace {

constexpr std::size_t kMostPlans = 4;
constexpr std::chrono::seconds kLongestPlanning{60};
// Room for descriptions beside the config, and for the escapes that JSON puts into both.
constexpr std::size_t kMaxPlanBytes = 4 * spec::kMaxConfigBytes;

// Blocks.
plan::Plan WorkOut(plan::Question& question, std::vector<std::string> snapshots,
                   const std::stop_token& stop) {
  for (std::string& text : snapshots) {
    question.clusters.push_back(plan::DecodeSnapshot(std::exchange(text, {})));
  }
  if (!question.clusters.empty()) question.nodes = question.clusters.front().floor.nodes;
  const auto deadline = std::chrono::steady_clock::now() + kLongestPlanning;
  return plan::Foresee(question, [&] {
    if (stop.stop_requested())
      throw Refusal(Refusal::Kind::kUnavailable, "Muster is shutting down");
    if (std::chrono::steady_clock::now() < deadline) return;
    throw Refusal(
        Refusal::Kind::kUnavailable,
        fmt::format("the plan was not worked out in {} s; plan fewer applications at once "
                    "with --only",
                    kLongestPlanning.count()));
  });
}

}  // namespace

PlanRoute::PlanRoute(net::Loop& loop, Parts parts)
    : loop_(loop), parts_(std::move(parts)), planning_(loop) {}

Route PlanRoute::Get() {
  return {"POST", MusterPath("/plan"), std::bind_front(&PlanRoute::Handle, this), kMaxPlanBytes};
}

void PlanRoute::Handle(Call call) {
  api::PlanRequest request = DecodeOrRefuse(call.body, api::DecodePlanRequest);
  std::erase_if(under_way_, [](const auto& job) { return job.expired(); });
  if (under_way_.size() == kMostPlans) {
    throw Refusal(Refusal::Kind::kUnavailable, "too many plans are being made; try again");
  }
  const auto job = std::make_shared<Job>(Job{.respond = std::move(call.respond)});
  under_way_.push_back(job);
  std::visit([&](auto& kind) { Begin(job, std::move(kind)); }, request);
}

void PlanRoute::Begin(const JobPointer& job, api::DeployPlanRequest request) {
  DeployedFile file = ReadDeployRequest(request.deploy, parts_.changes, job->warnings);
  job->question.descriptions = std::move(request.descriptions);
  parts_.editor.PreviewConfig(std::move(file),
                              std::bind_front(&PlanRoute::CopyClusters, this, job));
}

void PlanRoute::Begin(const JobPointer& job, const api::DrainPlanRequest& request) {
  job->question.drain = {request.drain, ReadDeadline(request.deadline_s, loop_.Now())};
  CopyClusters(job, Preview{.record = parts_.supervisor.record()});
}

void PlanRoute::Begin(const JobPointer& job, const api::RollbackPlanRequest& request) {
  parts_.editor.PreviewRollBack(request.rollback,
                                std::bind_front(&PlanRoute::CopyClusters, this, job));
}

void PlanRoute::CopyClusters(const JobPointer& job, PreviewOutcome outcome) {
  if (const auto* refusal = std::get_if<Refusal>(&outcome))
    return job->respond(ResponseTo(*refusal));
  auto& [record, warnings] = std::get<Preview>(outcome);
  job->question.record = std::move(record);
  job->warnings.insert(job->warnings.end(), warnings.begin(), warnings.end());
  parts_.supervisor.RequestSnapshots([this, job](Supervisor::Snapshots snapshots) {
    try {
      Compute(job, std::move(snapshots));
    } catch (const Error& error) {
      job->respond(ResponseTo({Refusal::Kind::kUnavailable, error.what()}));
    }
  });
}

void PlanRoute::Compute(const JobPointer& job, Supervisor::Snapshots snapshots) {
  for (auto& [cluster, reply] : snapshots) {
    if (!reply.error.empty()) {
      throw Error(fmt::format("there can be no plan without the state of cluster {}: {}", cluster,
                              reply.error));
    }
    job->snapshots.push_back(std::move(reply.snapshot));
  }
  if (snapshots.empty() && !parts_.nodes) {
    throw Error("the service is suspended, so no controller can tell a plan of the nodes");
  }
  if (snapshots.empty()) job->question.nodes = parts_.nodes();
  job->question.now = loop_.Now();

  const auto prepare = [job](const std::stop_token& stop) {
    api::Plan body = ViewOf(WorkOut(job->question, std::move(job->snapshots), stop));
    body.warnings.insert(body.warnings.begin(), job->warnings.begin(), job->warnings.end());
    job->body = api::Encode(body);
    job->question = {};  // Freeing it takes a while too.
  };
  planning_.Add({prepare, [job](const std::optional<Refusal>& refusal) {
                   job->respond(refusal ? ResponseTo(*refusal)
                                        : JsonResponse(std::move(job->body)));
                 }});
}

}  // namespace muster::service
