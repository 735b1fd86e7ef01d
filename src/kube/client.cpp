#include "kube/client.h"

#include <deque>
#include <mutex>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "kube/backoff.h"
#include "kube/connection.h"

namespace muster::kube {
namespace {

// A balancer on the way may have forgotten a connection that was idle for longer.
constexpr Duration kMaxIdle = std::chrono::seconds(50);

// Adds what the server's Status object says.
Reply Explained(Reply reply) {
  if (reply.ok() || reply.status == 0) return reply;
  const Json status = Json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
  reply.reason = TextAt(status, "/reason");
  reply.message = TextAt(status, "/message");
  if (reply.message.empty()) {
    reply.message = fmt::format("Kubernetes answered {} {:.200}", reply.status, reply.body);
  }
  return reply;
}

Reply TimedOut(const Request& request) {
  return {.message = fmt::format("no reply from Kubernetes in {} s", ToSeconds(request.timeout))};
}

// Creates in one namespace race to update its ResourceQuota, and the loser is told of a conflict.
bool MayPass(const Request& request, const Reply& failure) {
  if (failure.status == 0 || failure.status == 429 || failure.status >= 500) return true;
  return request.method == "POST" && failure.conflict() && !failure.name_taken();
}

class QueuedCall;

// The connections of one loop, and the calls that wait for one.
struct Pool {
  struct Idle {
    std::unique_ptr<Connection> connection;
    Time since;
  };

  void StartWaiting();

  std::unique_ptr<Connection> Take() {
    std::erase_if(idle, [&](const Idle& one) { return loop.Now() - one.since > kMaxIdle; });
    if (idle.empty()) return std::make_unique<Connection>(loop, server);
    auto connection = std::move(idle.back().connection);
    idle.pop_back();
    return connection;
  }

  net::Loop& loop;
  std::shared_ptr<const Server> server;
  std::deque<std::weak_ptr<QueuedCall>> waiting;
  std::vector<Idle> idle;
  int started = 0;
};

// It keeps its turn while it waits to try again, so a server that throttles us sees less of us.
class QueuedCall {
 public:
  QueuedCall(std::shared_ptr<Pool> pool, Request request, std::function<void(const Reply&)> on_done)
      : pool_(std::move(pool)),
        request_(std::move(request)),
        on_done_(std::move(on_done)),
        timer_(pool_->loop) {}

  ~QueuedCall() { EndTurn(); }

  void Start() {
    ++pool_->started;
    deadline_ = pool_->loop.Now() + request_.timeout;
    Try();
  }

 private:
  void Try() {
    connection_ = pool_->Take();
    connection_->Exchange(request_,
                          {.on_done = [this](const Reply& reply) { Review(Explained(reply)); }});
    timer_.After(*deadline_ - pool_->loop.Now(), [this] { Review(TimedOut(request_)); });
  }

  void Review(const Reply& reply) {
    const Time now = pool_->loop.Now();
    if (connection_->reusable()) pool_->idle.push_back({std::move(connection_), now});
    connection_.reset();
    // What broke one connection has most likely broken the others.
    if (reply.status == 0) pool_->idle.clear();

    if (MayPass(request_, reply)) {
      const Duration wait = std::max(reply.retry_after, backoff_.Next());
      if (now + wait + kShortestTry < *deadline_) return timer_.After(wait, [this] { Try(); });
    }
    timer_.Cancel();
    EndTurn();
    std::exchange(on_done_, nullptr)(reply);
  }

  void EndTurn() {
    if (!std::exchange(deadline_, std::nullopt)) return;
    --pool_->started;
    pool_->StartWaiting();
  }

  // A try with less time would only hide the cause of the last failure behind a timeout.
  static constexpr Duration kShortestTry{200};

  std::shared_ptr<Pool> pool_;
  Request request_;
  std::function<void(const Reply&)> on_done_;
  net::Timer timer_;
  Backoff backoff_{Duration(40), std::chrono::seconds(2)};
  std::optional<Time> deadline_;  // While it has a turn.
  std::unique_ptr<Connection> connection_;
};

void Pool::StartWaiting() {
  while (started < Client::kMaxConnections && !waiting.empty()) {
    const auto call = waiting.front().lock();
    waiting.pop_front();
    if (call) call->Start();
  }
}

Pending Enqueue(const std::shared_ptr<Pool>& pool, Request request,
                std::function<void(const Reply&)> on_done) {
  auto call = std::make_shared<QueuedCall>(pool, std::move(request), std::move(on_done));
  pool->waiting.push_back(call);
  pool->StartWaiting();
  return call;
}

class OpenStream {
 public:
  OpenStream(const Pool& pool, const Request& request, ReplyHandlers handlers)
      : connection_(std::make_unique<Connection>(pool.loop, pool.server)),
        deadline_(pool.loop),
        on_done_(std::move(handlers.on_done)) {
    handlers.on_done = [this](const Reply& reply) { Finish(reply); };
    connection_->Exchange(request, std::move(handlers));
    deadline_.After(request.timeout, [this, reply = TimedOut(request)] { Finish(reply); });
  }

 private:
  void Finish(const Reply& reply) {
    connection_.reset();
    deadline_.Cancel();
    std::exchange(on_done_, nullptr)(Explained(reply));
  }

  std::unique_ptr<Connection> connection_;
  net::Timer deadline_;
  std::function<void(const Reply&)> on_done_;
};

}  // namespace

struct Client::State {
  explicit State(Credentials credentials)
      : server(std::make_shared<Server>(std::move(credentials))),
        blocking(std::make_shared<Pool>(Pool{.loop = blocking_loop, .server = server})) {}

  [[nodiscard]] const std::shared_ptr<Pool>& OnLoop() const {
    Require(on_loop != nullptr, "a client without a loop only blocks");
    return on_loop;
  }

  std::shared_ptr<const Server> server;
  std::shared_ptr<Pool> on_loop;
  std::mutex blocking_turn;
  net::Loop blocking_loop;
  std::shared_ptr<Pool> blocking;
};

Client::Client(Credentials credentials) : state_(std::make_unique<State>(std::move(credentials))) {}

Client::Client(net::Loop& loop, Credentials credentials) : Client(std::move(credentials)) {
  state_->on_loop = std::make_shared<Pool>(Pool{.loop = loop, .server = state_->server});
}

Client::~Client() = default;

Pending Client::Call(Request request, std::function<void(const Reply&)> on_done) {
  return Enqueue(state_->OnLoop(), std::move(request), std::move(on_done));
}

Pending Client::Stream(const Request& request, ReplyHandlers handlers) {
  return std::make_shared<OpenStream>(*state_->OnLoop(), request, std::move(handlers));
}

Reply Client::Call(Request request) {
  std::vector<Request> one;
  one.push_back(std::move(request));
  return std::move(CallAll(std::move(one)).front());
}

std::vector<Reply> Client::CallAll(std::vector<Request> requests) {
  const std::scoped_lock turn(state_->blocking_turn);
  std::vector<Reply> replies(requests.size());
  std::vector<Pending> calls;
  calls.reserve(requests.size());
  std::size_t left = requests.size();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    calls.push_back(Enqueue(state_->blocking, std::move(requests[i]), [&, i](const Reply& reply) {
      replies[i] = reply;
      if (--left == 0) state_->blocking_loop.Stop();
    }));
  }
  if (left > 0) state_->blocking_loop.Run();
  return replies;
}

Json Client::List(const Collection& collection, const Selector& selector, bool metadata_only) {
  Json objects = Json::array();
  std::string next;
  do {
    const Request request = collection.List(selector, next);
    const Reply reply = Call(metadata_only ? MetadataOnly(request) : request);
    reply.Check(fmt::format("list {}", collection.kind.plural));
    Json page = reply.Object();
    for (Json& object : page["items"]) objects.push_back(std::move(object));
    next = TextAt(page, "/metadata/continue");
  } while (!next.empty());
  return objects;
}

const Credentials& Client::credentials() const { return state_->server->credentials(); }

net::Loop& Client::loop() const { return state_->OnLoop()->loop; }

}  // namespace muster::kube
