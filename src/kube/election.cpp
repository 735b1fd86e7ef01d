#include "kube/election.h"

#include <utility>

#include <nlohmann/json.hpp>

#include "base/log.h"

namespace muster::kube {
namespace {

std::string HolderOf(const Json& lease) { return TextAt(lease, "/spec/holderIdentity"); }

}  // namespace

class Election::State {
 public:
  // It has a client of its own, so that a renewal never waits behind other calls.
  State(const Client& client, ElectionOptions options)
      : loop_(client.loop()),
        client_(loop_, client.credentials()),
        leases_(client.In(kLease)),
        options_(std::move(options)),
        next_(loop_),
        expiry_(loop_) {
    Read();
  }

  [[nodiscard]] bool leading() const { return leading_until_ && loop_.Now() < *leading_until_; }

  void Release() {
    call_.reset();
    next_.Cancel();
    expiry_.Cancel();
    leading_until_.reset();
    // A renewal that was on its way can cause one conflict.
    for (int tries = 0; tries < 2; ++tries) {
      const Reply read = client_.Call(Hurried(leases_.Get(options_.lease)));
      if (!read.ok()) return;
      Json lease = read.Object();
      if (HolderOf(lease) != options_.identity) return;
      lease["spec"].erase("holderIdentity");
      if (!client_.Call(Hurried(leases_.Update(lease))).conflict()) return;
    }
  }

 private:
  // Leaves time for more tries before a leader must give up.
  [[nodiscard]] Request Hurried(Request request) const {
    request.timeout = options_.give_up_after / 3;
    return request;
  }

  void Read() {
    call_ = client_.Call(Hurried(leases_.Get(options_.lease)), [this](const Reply& reply) {
      if (reply.ok()) return Consider(reply.Object());
      if (!reply.missing()) return Fail(reply);
      Write({{"metadata", Metadata(options_.lease, options_.labels, options_.owner)}});
    });
  }

  void Consider(Json lease) {
    if (std::exchange(seen_version_, VersionOf(lease)) != VersionOf(lease)) seen_at_ = loop_.Now();
    const std::string holder = HolderOf(lease);
    const std::chrono::seconds duration(
        lease.value(Json::json_pointer("/spec/leaseDurationSeconds"), 0));
    if (holder.empty() || holder == options_.identity || loop_.Now() - seen_at_ >= duration) {
      return Write(std::move(lease));
    }
    ReadSoon();
    if (leading_until_) Lose();
  }

  void Write(Json lease) {
    const Time now = loop_.Now();
    const bool is_new = VersionOf(lease).empty();
    const bool is_ours = HolderOf(lease) == options_.identity;
    Json& spec = lease["spec"];
    spec["holderIdentity"] = options_.identity;
    spec["leaseDurationSeconds"] =
        std::chrono::ceil<std::chrono::seconds>(options_.duration).count();
    spec["renewTime"] = MicroTimestamp(now);
    if (!is_ours) {
      spec["acquireTime"] = MicroTimestamp(now);
      spec["leaseTransitions"] = is_new ? 0 : spec.value("leaseTransitions", 0) + 1;
    }
    call_ = client_.Call(Hurried(is_new ? leases_.Create(lease) : leases_.Update(lease)),
                         [this, now](const Reply& reply) {
                           if (!reply.ok()) return Fail(reply);
                           Hold(reply.Object(), now + options_.give_up_after);
                         });
  }

  // `until` counts from when the write was sent, which is before any rival can have seen it.
  void Hold(Json lease, Time until) {
    trouble_.clear();
    if (until <= loop_.Now()) return ReadSoon();
    next_.After(options_.retry_every, [this, lease = std::move(lease)] { Write(lease); });
    expiry_.After(until - loop_.Now(), [this] { Lose(); });
    if (!std::exchange(leading_until_, until)) Tell(options_.on_won);
  }

  void Lose() {
    expiry_.Cancel();
    leading_until_.reset();
    Tell(options_.on_lost);
  }

  void Fail(const Reply& reply) {
    if (!reply.conflict() && std::exchange(trouble_, reply.message) != reply.message) {
      LogWarning("cannot use the Lease {}: {}", options_.lease, reply.message);
    }
    ReadSoon();
  }

  // Reads are cheap, and a freed Lease should not stay free for long.
  void ReadSoon() {
    next_.After(options_.retry_every / 4, [this] { Read(); });
  }

  // From a copy, since it may destroy us.
  static void Tell(const net::Callback& callback) {
    if (callback) net::Callback{callback}();
  }

  net::Loop& loop_;
  Client client_;
  Collection leases_;
  ElectionOptions options_;
  net::Timer next_;
  net::Timer expiry_;
  Pending call_;
  std::string seen_version_;
  Time seen_at_;
  std::optional<Time> leading_until_;  // From on_won to on_lost.
  std::string trouble_;
};

Election::Election(Client& client, ElectionOptions options)
    : state_(std::make_shared<State>(client, std::move(options))) {}

Election::~Election() = default;

bool Election::leading() const { return state_->leading(); }
void Election::Release() { state_->Release(); }

}  // namespace muster::kube
