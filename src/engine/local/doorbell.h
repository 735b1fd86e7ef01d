// How the clusters that share a ledger tell each other that its bookings have changed.
#pragma once

#include <map>

#include "net/acceptor.h"
#include "net/loop.h"
#include "protocol/layout.h"

namespace muster::engine {

class Doorbell {
 public:
  // Throws Error if another engine is open for that term.
  Doorbell(net::Loop& loop, const protocol::Layout& layout, const ClusterId& cluster, Term term,
           net::Callback on_ring);

 private:
  net::Acceptor acceptor_;
};

// Never waits. An engine that is not open misses nothing, since it reads the ledger when it opens.
void Ring(const protocol::Layout& layout, const std::map<ClusterId, Term>& engines);

}  // namespace muster::engine
