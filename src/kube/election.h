// Chooses one leader among Pods, by a Lease. A paused leader can still write after it has lost, so
// what matters must also be fenced by the store's terms.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kube/client.h"
#include "kube/names.h"

namespace muster::kube {

struct ElectionOptions {
  std::string lease;     // Its name, in the client's namespace.
  std::string identity;  // Of this Pod. A restarted container takes its own Lease back at once.
  Labels labels;         // These two are for a Lease that has to be made.
  std::optional<Owner> owner;

  // They alternate, and on_won is first. After a loss it stands again.
  net::Callback on_won;
  net::Callback on_lost;

  // A candidate takes a Lease that has not changed for `duration` by its own clock. A leader that
  // could not renew for `give_up_after` has lost.
  Duration duration = std::chrono::seconds(15);
  Duration give_up_after = std::chrono::seconds(10);
  Duration retry_every = std::chrono::seconds(2);
};

class Election {
 public:
  // The client must outlive it.
  Election(Client& client, ElectionOptions options);
  ~Election();

  [[nodiscard]] bool leading() const;

  // For a clean stop: stands no more, and frees the Lease so that a successor need not wait.
  // Blocks for a few seconds at most, and does not call on_lost.
  void Release();

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace muster::kube
