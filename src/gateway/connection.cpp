#include "gateway/connection.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "gateway/buffer.h"

namespace muster::gateway {

std::string& Connection::Output() {
  Schedule();
  return output_;
}

void Connection::Resume() {
  if (paused_ && WantsInput()) Schedule();
}

std::size_t Connection::PassTo(Connection& other, std::uint64_t body_left) {
  const bool in_the_way = tls_ || other.tls_ || !input_.empty() || !other.output_.empty();
  if (body_left <= kReadBytes || in_the_way) return 0;
  Pipe& pipe = poller_.pipe();
  const ssize_t size = pipe.FillFrom(fd(), std::min<std::uint64_t>(body_left - 1, kPassedBytes));
  if (size < 0) NoteError();
  if (size <= 0) return 0;
  other.WriteFrom(pipe);
  return size;
}

void Connection::OfferTls(const tls::Context* context, tls::Protocol protocol) {
  if (context != nullptr) tls_ = std::make_unique<tls::Session>(*context, protocol, fd());
}

void Connection::EndOutput() {
  if (!output_.empty()) Write();
  if (tls_begun_ && output_.empty() && error_ == 0) tls_->EndOutput();
}

void Connection::OfferUnused() {
  if (input_.empty()) return;
  input_.erase(0, OnInput(input_));
  if (input_.empty()) Recycle(input_);
}

// Pausing waits until unwanted input does come, so a plain request never changes its interest.
void Connection::OnEvents(std::uint32_t events) {
  const bool hung_up = (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
  if ((events & EPOLLOUT) != 0) {
    blocked_ = false;
    Schedule();
    if (tls_ && tls_->read_awaits_room()) events |= EPOLLIN;
  }
  if (!hung_up && (events & EPOLLIN) == 0) return;
  if (WantsInput() || (hung_up && on_hang_up_ == OnHangUp::kReadToTheEnd)) return Read();
  if (hung_up) return OnEnd();
  paused_ = true;
  UpdateInterest();
}

void Connection::OnScheduled() {
  if (!output_.empty() && !blocked_) Write();
  OnWritten();
  if (paused_ && !closed() && WantsInput()) paused_ = false;
  UpdateInterest();
}

void Connection::Read() {
  if (PassInput()) return Schedule();
  const std::span<char> scratch = poller_.scratch();
  const ssize_t size = tls_ ? ReadTls(scratch) : ::recv(fd(), scratch.data(), scratch.size(), 0);
  if (size <= 0) {
    if (size < 0 && errno == EAGAIN) return;
    if (size < 0) NoteError();
    return OnEnd();
  }
  const std::string_view bytes(scratch.data(), size);
  if (input_.empty()) {
    input_ = bytes.substr(OnInput(bytes));
  } else {
    input_ += bytes;
    OfferUnused();
  }
}

ssize_t Connection::ReadTls(std::span<char> buffer) {
  if (!tls_begun_) {
    if (const ssize_t size = ::recv(fd(), buffer.data(), 1, MSG_PEEK); size <= 0) return size;
    if (!tls::BeginsHandshake(buffer.front())) {
      tls_.reset();
      return ::recv(fd(), buffer.data(), buffer.size(), 0);
    }
    tls_begun_ = true;
  }
  const ssize_t size = tls_->Read(buffer);
  if (tls_->read_awaits_room()) {
    blocked_ = true;
    UpdateInterest();
  }
  return size;
}

// A failed write ends nothing: the peer may have sent a reply before it closed, and reading finds
// both.
void Connection::Write() {
  const ssize_t size =
      tls_ ? tls_->Write(output_) : ::send(fd(), output_.data(), output_.size(), MSG_NOSIGNAL);
  if (size >= 0) {
    bytes_written_ += size;
    output_.erase(0, size);
  } else if (errno != EAGAIN) {
    NoteError();
    ::shutdown(fd(), SHUT_RDWR);
    output_.clear();
  }
  blocked_ = !output_.empty();
  if (!blocked_) Recycle(output_);
}

// What the socket does not take, for whatever reason, is left to Write.
void Connection::WriteFrom(Pipe& pipe) {
  if (const ssize_t size = pipe.SendTo(fd()); size >= 0) {
    bytes_written_ += size;
  } else {
    NoteError();
  }
  pipe.EmptyInto(Output());
}

// The kernel reports an error only once, to whichever call comes first.
void Connection::NoteError() {
  if (error_ == 0 && errno != EAGAIN) error_ = errno;
}

void Connection::UpdateInterest() {
  std::uint32_t events = 0;
  if (blocked_) events |= EPOLLOUT;
  if (!paused_) events |= EPOLLIN;
  if (paused_ && on_hang_up_ == OnHangUp::kEndAtOnce) events |= EPOLLRDHUP;
  poller_.SetInterest(*this, events);
}

}  // namespace muster::gateway
