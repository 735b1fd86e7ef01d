#include "pod_operator/status_writer.h"

#include <utility>

#include "base/log.h"
#include "pod_operator/spec_edits.h"

namespace muster::service {
namespace {

constexpr Duration kStatusWritePause{250};
constexpr Duration kStatusRetryPause = std::chrono::seconds(2);

}  // namespace

StatusWriter::StatusWriter(kube::Client& client, const Site& site, kube::Json stored, Maker make)
    : client_(client),
      site_(site),
      stored_(std::move(stored)),
      make_(std::move(make)),
      pause_(client.loop()) {}

void StatusWriter::Refresh() {
  due_ = true;
  if (!call_ && !pause_.pending()) Write();
}

void StatusWriter::Write() {
  if (!std::exchange(due_, false)) return;
  kube::Json status = make_(stored_);
  if (status == stored_ && !unsure_) return pause_.After(kStatusWritePause, [this] { Write(); });
  stored_ = std::move(status);
  const auto on_done = [this](const kube::Reply& reply) {
    const kube::Pending finished = std::exchange(call_, nullptr);
    unsure_ = !reply.ok();
    if (unsure_) LogWarning("cannot write the status: {}", reply.message);
    due_ = due_ || unsure_;
    pause_.After(unsure_ ? kStatusRetryPause : kStatusWritePause, [this] { Write(); });
  };
  call_ = client_.Call(ReplaceStatus(site_, stored_), on_done);
}

}  // namespace muster::service
