// Calls to the API server, over verified TLS connections that are kept alive.
//
//   const Collection pods = client.In(kPod);
//   Reply reply = client.Call(pods.Get("a"));
//   pending_ = client.Call(pods.Create(pod), [this](const Reply& reply) { ... });
//
// A call is tried again, within its timeout, after a broken connection, a 429 or a 5xx, waiting as
// Retry-After says, and a create also after a conflict over a quota. So a create may find its name
// taken by the object that its own first try made.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kube/api.h"
#include "kube/credentials.h"
#include "net/loop.h"

namespace muster::kube {

// A call under way. Dropping its last copy cancels the callbacks, but perhaps not the effect.
using Pending = std::shared_ptr<void>;

struct ReplyHandlers {
  net::Callback on_open;  // The server has agreed. This and on_line are only for a stream.
  std::function<void(std::string_view)> on_line;
  std::function<void(const Reply&)> on_done;
};

class Client {
 public:
  // Calls past this many wait their turn, in order. Streams do not count.
  static constexpr int kMaxConnections = 16;

  // Throws Error if the certificates cannot be used. Without a loop, it can only block.
  explicit Client(Credentials credentials);
  Client(net::Loop& loop, Credentials credentials);
  ~Client();

  // Calls back once, on the loop, and not before it returns.
  [[nodiscard]] Pending Call(Request request, std::function<void(const Reply&)> on_done);

  // Passes on each line of a good reply as it comes. Is not tried again.
  [[nodiscard]] Pending Stream(const Request& request, ReplyHandlers handlers);

  // These block, and do not run the loop. Any thread may use them, and they take turns.
  Reply Call(Request request);
  // Side by side. The replies are in the order of the requests.
  std::vector<Reply> CallAll(std::vector<Request> requests);
  // The objects of all pages, as an array. Throws Error.
  Json List(const Collection& collection, const Selector& selector, bool metadata_only = false);

  // In the namespace of the credentials.
  [[nodiscard]] Collection In(const Kind& kind) const { return {kind, credentials().space}; }
  [[nodiscard]] const Credentials& credentials() const;
  [[nodiscard]] net::Loop& loop() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace muster::kube
