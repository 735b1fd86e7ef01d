// A namespace of the lab that lasts for one test.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/client.h"
#include "kube/fake_api.h"

namespace muster::kube {

// Those of KUBECONFIG's first cluster and user, which must hold their certificates inline.
Credentials LabCredentials(std::string space);

class LabSpace {
 public:
  LabSpace();
  ~LabSpace();

  [[nodiscard]] const Credentials& credentials() const { return client_.credentials(); }
  Client& client() { return client_; }

 private:
  Client client_;
};

// A way to the lab's API server that can be made to fail. It does not carry watches.
class FaultyPath {
 public:
  enum class Fault { kNone, kLoseRequest, kLoseReply };

  // `fault_of` runs on other threads, for one request at a time.
  FaultyPath(const LabSpace& space, std::function<Fault(const Heard&)> fault_of);

  [[nodiscard]] Credentials credentials() const;
  [[nodiscard]] std::vector<Heard> heard() const { return front_.heard(); }

  // Delivers a request, such as one that had seemed lost.
  Reply Deliver(const Heard& heard);

 private:
  Client client_;
  FakeApi front_;
};

}  // namespace muster::kube
