#include "engine/local/doorbell.h"

#include <string>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "base/error.h"
#include "net/sockets.h"

namespace muster::engine {
namespace {

std::string BellOf(const protocol::Layout& layout, const ClusterId& cluster, Term term) {
  return fmt::format("{}/bell/{}", layout.ControllerSocket(cluster), term);
}

Fd Listen(const protocol::Layout& layout, const ClusterId& cluster, Term term) {
  Fd listener = net::ListenLocal(BellOf(layout, cluster, term));
  if (!listener) throw Error(fmt::format("term {} of cluster {} is open already", term, cluster));
  return listener;
}

}  // namespace

Doorbell::Doorbell(net::Loop& loop, const protocol::Layout& layout, const ClusterId& cluster,
                   Term term, net::Callback on_ring)
    : acceptor_(loop, Listen(layout, cluster, term),
                [on_ring = std::move(on_ring)](const Fd&) { on_ring(); }) {}

void Ring(const protocol::Layout& layout, const std::map<ClusterId, Term>& engines) {
  for (const auto& [cluster, term] : engines) {
    std::ignore = net::ConnectLocal(BellOf(layout, cluster, term));
  }
}

}  // namespace muster::engine
