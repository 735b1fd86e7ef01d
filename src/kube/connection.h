// One TLS connection to the API server. Keeps Beast and Asio's TLS in one file.
#pragma once

#include <memory>

#include "kube/client.h"

namespace muster::kube {

// The credentials, made ready for use. Any thread may share it.
class Server {
 public:
  // Throws Error if the certificates cannot be used.
  explicit Server(Credentials credentials);
  ~Server();

  [[nodiscard]] const Credentials& credentials() const { return credentials_; }

 private:
  friend class Connection;
  struct Tls;

  Credentials credentials_;
  std::unique_ptr<Tls> tls_;
};

class Connection {
 public:
  // Connects when it is first used.
  Connection(net::Loop& loop, std::shared_ptr<const Server> server);
  ~Connection();

  // One exchange at a time, with no deadline. The reply has its status, body and retry_after, or
  // else a message. Never calls back before it returns.
  void Exchange(const Request& request, ReplyHandlers handlers);

  // Whether the last exchange left it fit for another.
  [[nodiscard]] bool reusable() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace muster::kube
