// A TCP connection that holds memory only for bytes it could not yet use or write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "gateway/limits.h"
#include "gateway/poller.h"
#include "tls/session.h"

namespace muster::gateway {

class Connection : public Polled {
 public:
  // What is appended is written at the end of the turn, in one call.
  std::string& Output();

  [[nodiscard]] std::size_t unwritten() const { return output_.size(); }
  [[nodiscard]] bool backlogged() const { return output_.size() >= kBacklogBytes; }
  // Since it opened, written or not.
  [[nodiscard]] std::uint64_t bytes_output() const { return bytes_written_ + output_.size(); }

  // Whether what it has read came by TLS.
  [[nodiscard]] bool secure() const { return tls_ != nullptr; }

  // Call it when WantsInput may have become true.
  void Resume();
  // Has OnWritten called at the end of the turn, and resumes it if input is wanted by then.
  void Schedule() { poller_.Schedule(*this); }

  // Moves input to `other` unread, and returns how much. It is always less than `body_left`, so
  // that a parser sees the end. It is 0 where that is impossible, or not worth it.
  std::size_t PassTo(Connection& other, std::uint64_t body_left);

 protected:
  // What to do when the peer closes while input is not wanted.
  enum class OnHangUp { kEndAtOnce, kReadToTheEnd };

  Connection(Poller& poller, Fd socket, OnHangUp on_hang_up)
      : Polled(std::move(socket)), poller_(poller), on_hang_up_(on_hang_up) {}

  [[nodiscard]] virtual bool WantsInput() const = 0;
  // Returns how much it used. The rest is offered again with the next bytes, or by OfferUnused.
  virtual std::size_t OnInput(std::string_view bytes) = 0;
  // Precedes each read. Returns whether PassTo moved any input, which then stands for the read.
  virtual bool PassInput() { return false; }
  // No more will come. It must close.
  virtual void OnEnd() = 0;
  // Follows Output or Schedule, once the socket has taken what it will.
  virtual void OnWritten() = 0;

  // It speaks TLS if the peer begins to, and stays plain otherwise. Does nothing with no context.
  // Requires: nothing is output before the first input.
  void OfferTls(const tls::Context* context, tls::Protocol protocol);

  void OfferUnused();
  // Writes what the socket takes at once, and marks the orderly end of TLS.
  void EndOutput();
  void CloseSocket() { poller_.Close(*this); }

  [[nodiscard]] bool has_unused_input() const { return !input_.empty(); }
  [[nodiscard]] std::uint64_t bytes_written() const { return bytes_written_; }
  // The errno of the first read or write that failed, or 0.
  [[nodiscard]] int error() const { return error_; }

 private:
  void OnEvents(std::uint32_t events) final;
  void OnScheduled() final;
  void Read();
  ssize_t ReadTls(std::span<char> buffer);
  void Write();
  void WriteFrom(Pipe& pipe);
  void NoteError();
  void UpdateInterest();

  Poller& poller_;
  OnHangUp on_hang_up_;
  std::unique_ptr<tls::Session> tls_;
  std::string input_;
  std::string output_;
  std::uint64_t bytes_written_ = 0;
  int error_ = 0;
  bool paused_ = false;   // Input came that is not wanted yet.
  bool blocked_ = false;  // The socket's send buffer is full.
  bool tls_begun_ = false;
};

}  // namespace muster::gateway
