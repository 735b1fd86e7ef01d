// Readiness for the gateway's sockets: one epoll set that runs inside the event loop.
//
// Asio would try each read before waiting for it, which in a proxy fails nearly every time, and
// wants a buffer for each idle connection. Here a request costs two reads and two writes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <boost/intrusive/list.hpp>

#include "base/fd.h"
#include "gateway/pipe.h"
#include "net/loop.h"

namespace muster::gateway {

using AutoUnlinkHook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

// The owner of a descriptor that is polled. The poller owns it in turn, until it closes.
// At exit they are destroyed in any order, so no destructor may reach another, or the poller.
class Polled : public AutoUnlinkHook {
 public:
  virtual ~Polled() = default;

  // `events` are epoll's, and are reported for as long as they hold.
  virtual void OnEvents(std::uint32_t events) = 0;

  // Called once after any number of Poller::Schedule calls.
  virtual void OnScheduled() {}

  // A listener closes.
  virtual void OnStopListening() {}

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] bool closed() const { return !fd_; }

 protected:
  explicit Polled(Fd fd) : fd_(std::move(fd)) {}

 private:
  friend class Poller;

  Fd fd_;
  std::uint32_t interest_ = 0;
};

// A turn reports every ready descriptor, then runs what was scheduled, then destroys what was
// closed. So writes are gathered, and no object vanishes under a call that is in progress.
class Poller {
 public:
  explicit Poller(net::Loop& loop);

  // Watches it for input. Null if the kernel has no room for it.
  template <typename T>
  T* Add(std::unique_ptr<T> polled) {
    T* added = polled.get();
    return Register(std::move(polled)) ? added : nullptr;
  }

  void SetInterest(Polled& polled, std::uint32_t events);
  void Schedule(Polled& polled);

  // Closes its descriptor now, and calls it no more.
  void Close(Polled& polled);

  void StopListening();

  [[nodiscard]] std::size_t size() const { return size_; }

  // Where every socket reads to. Its content lasts until the next read.
  [[nodiscard]] std::span<char> scratch() { return scratch_; }
  [[nodiscard]] Pipe& pipe() { return pipe_; }

 private:
  bool Register(std::unique_ptr<Polled> polled);
  void Turn();
  void PromiseEndOfTurn();
  void EndTurn();

  net::Loop& loop_;
  Fd epoll_;
  std::vector<char> scratch_;
  Pipe pipe_;
  std::vector<std::unique_ptr<Polled>> by_fd_;
  std::size_t size_ = 0;
  std::vector<std::unique_ptr<Polled>> closed_;
  boost::intrusive::list<Polled, boost::intrusive::constant_time_size<false>> scheduled_;
  bool in_turn_ = false;
  net::ReadWatch watch_;
};

}  // namespace muster::gateway
