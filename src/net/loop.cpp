#include "net/loop.h"

#include <fcntl.h>
#include <poll.h>

#include <list>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/error.h"

namespace muster::net {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using std::chrono::steady_clock;

void AwaitSignals(asio::signal_set& signals, std::function<void(int)> callback) {
  signals.async_wait([&signals, callback = std::move(callback)](error_code error, int signal) {
    if (error) return;
    AwaitSignals(signals, callback);
    callback(signal);
  });
}

}  // namespace

struct Loop::State {
  asio::io_context context{1};
  std::list<asio::signal_set> signals;
  std::chrono::system_clock::time_point wall_start = std::chrono::system_clock::now();
  steady_clock::time_point steady_start = steady_clock::now();
};

Loop::Loop() : state_(std::make_unique<State>()) {}
Loop::~Loop() = default;

void Loop::Run() {
  const auto keep_running = asio::make_work_guard(state_->context);
  state_->context.restart();
  state_->context.run();
}

void Loop::Stop() { state_->context.stop(); }

void Loop::Post(Callback callback) { asio::post(state_->context, std::move(callback)); }

Time Loop::Now() const {
  return std::chrono::floor<Duration>(state_->wall_start +
                                      (steady_clock::now() - state_->steady_start));
}

void Loop::OnSignals(std::initializer_list<int> signals, std::function<void(int)> callback) {
  asio::signal_set& set = state_->signals.emplace_back(state_->context);
  for (const int signal : signals) set.add(signal);
  AwaitSignals(set, std::move(callback));
}

asio::io_context& Loop::context() { return state_->context; }

struct Timer::State {
  explicit State(Loop& loop) : timer(loop.context()) {}

  asio::steady_timer timer;
  Callback callback;
  // A wait that has already expired cannot be cancelled, so each one checks that it is the latest.
  std::uint64_t generation = 0;
};

Timer::Timer(Loop& loop) : state_(std::make_shared<State>(loop)) {}
Timer::~Timer() { Cancel(); }

void Timer::After(Duration delay, Callback callback) {
  state_->callback = std::move(callback);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([state = state_, generation = ++state_->generation](error_code) {
    if (generation == state->generation) std::exchange(state->callback, nullptr)();
  });
}

void Timer::Cancel() {
  ++state_->generation;
  state_->callback = nullptr;
  state_->timer.cancel();
}

bool Timer::pending() const { return state_->callback != nullptr; }

struct ReadWatch::State : std::enable_shared_from_this<State> {
  State(Loop& loop, int fd, Callback callback)
      : descriptor(loop.context(), fd), on_readable(std::move(callback)) {}

  // Asio reports only edges, so what is readable already is found by asking.
  void Await() {
    auto resume = [self = shared_from_this()](error_code = {}) {
      if (self->descriptor.is_open() && self->Readable()) self->on_readable();
      if (self->descriptor.is_open()) self->Await();
    };
    if (Readable()) {
      asio::post(descriptor.get_executor(), resume);
    } else {
      descriptor.async_wait(asio::posix::descriptor_base::wait_read, resume);
    }
  }

  bool Readable() {
    pollfd request{.fd = descriptor.native_handle(), .events = POLLIN};
    return ::poll(&request, 1, 0) > 0;
  }

  asio::posix::stream_descriptor descriptor;
  Callback on_readable;
};

ReadWatch::ReadWatch(Loop& loop, int fd, Callback on_readable) {
  const int duplicate = ::fcntl(fd, F_DUPFD_CLOEXEC, 0);
  if (duplicate < 0) ThrowErrno("cannot watch a descriptor");
  state_ = std::make_shared<State>(loop, duplicate, std::move(on_readable));
  state_->Await();
}

ReadWatch::~ReadWatch() {
  // Released first: closing a duplicate would leave it registered with epoll.
  ::close(state_->descriptor.release());
}

}  // namespace muster::net
