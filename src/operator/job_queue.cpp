#include "operator/job_queue.h"

#include <utility>

namespace muster::service {

void JobQueue::Add(Job job) {
  if (closed_) return job.finish(closed_);
  if (jobs_.size() == kMaxJobs) {
    return job.finish(Refusal(Refusal::Kind::kUnavailable, "too many changes wait; try again"));
  }
  jobs_.push_back(std::move(job));
  if (jobs_.size() == 1) StartFirst();
}

void JobQueue::Close(const Refusal& why) {
  closed_ = why;
  worker_ = {};
  for (const Job& job : std::exchange(jobs_, {})) job.finish(why);
}

void JobQueue::StartFirst() {
  auto prepare = std::move(jobs_.front().prepare);
  if (!prepare) return loop_.Post([this] { FinishFirst(std::nullopt); });
  worker_ = std::jthread([this, prepare = std::move(prepare)](const std::stop_token& stop) {
    std::optional<Refusal> refusal;
    try {
      prepare(stop);
    } catch (const Refusal& refused) {
      refusal = refused;
    } catch (const std::exception& error) {
      refusal.emplace(Refusal::Kind::kCannotStore, error.what());
    }
    loop_.Post([this, refusal] { FinishFirst(refusal); });
  });
}

void JobQueue::FinishFirst(std::optional<Refusal> refusal) {
  if (closed_) return;
  worker_ = {};
  const auto finish = std::move(jobs_.front().finish);
  jobs_.pop_front();
  const bool more = !jobs_.empty();
  finish(std::move(refusal));
  if (more && !closed_) StartFirst();
}

}  // namespace muster::service
