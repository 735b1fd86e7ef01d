#include "tasks/orders.h"

#include <fmt/core.h>

#include "tasks/step.h"

namespace muster::tasks {
namespace {

constexpr Duration kTimeToListen = std::chrono::seconds(300);

protocol::WorkerBrief BriefOf(const State& state, const WorkerRecord& worker,
                              const protocol::JobSpec& job) {
  protocol::WorkerBrief brief{.worker = worker.epoch,
                              .setup = job.setup,
                              .job = worker.job,
                              .space = job.space,
                              .resources = AmountsOf(worker.resources),
                              .group = worker.group};
  if (const spec::Node* node = Find(state.nodes, worker.seat.node)) brief.labels = node->labels;
  if (worker.holder && worker.holder->is_actor()) {
    brief.actor = worker.holder->actor;
    brief.actor_name = state.actors.at(brief.actor).record.options.name;
    brief.incarnation = worker.holder->incarnation;
  }
  return brief;
}

spec::Code CodeOf(const protocol::JobSpec& job) {
  spec::Code code = job.code.value_or(spec::Code());
  code.app_dir = job.folder;
  if (code.python.empty()) code.python = job.python;
  for (const auto& [name, value] : job.env_vars) code.env_vars[name] = value;
  return code;
}

void Overlay(const spec::PythonSetup& own, spec::PythonSetup& setup) {
  if (!own.executable.empty()) setup.executable = own.executable;
  if (!own.packages) return;
  setup.packages = own.packages;
  setup.timeout = own.timeout;
}

}  // namespace

protocol::Orders OrdersFor(const State& state, const WorkerRecord& worker) {
  protocol::Orders orders{.term = state.term, .job = protocol::Job::kWork};
  if (worker.fate) {
    orders.stop_within = Duration::zero();
    return orders;
  }
  const protocol::JobSpec& job = state.jobs.at(worker.job).record.spec;
  orders.identity = {
      .replica = fmt::format("{}{:.8}-{}-{}", protocol::kWorkerPrefix, worker.job,
                             worker.epoch / kEpochsPerTerm, worker.epoch % kEpochsPerTerm),
      .epoch = worker.epoch};
  orders.launch = {.code = CodeOf(job), .env_vars = worker.env_vars, .resources = worker.resources};
  orders.launch.code.args = protocol::Encode(BriefOf(state, worker, job));
  Overlay(worker.setup, orders.launch.code.setup);
  orders.settings.tuning.startup_timeout = kTimeToListen;
  return orders;
}

}  // namespace muster::tasks
