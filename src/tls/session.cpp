#include "tls/session.h"

#include <cerrno>
#include <cstddef>
#include <new>

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace muster::tls {
namespace {

ssize_t FailWith(int error) {
  ERR_clear_error();  // Or the next call on any session would seem to fail.
  errno = error;
  return -1;
}

}  // namespace

Session::Session(const Context& context, Protocol protocol, int socket)
    : session_(SSL_new(context.context_.get()), SSL_free) {
  if (!session_ || SSL_set_fd(session_.get(), socket) != 1) throw std::bad_alloc();
  const char* offer = protocol == Protocol::kHttp2 ? "\2h2" : "\10http/1.1";
  SSL_set_app_data(session_.get(), const_cast<char*>(offer));
  SSL_set_accept_state(session_.get());
}

ssize_t Session::Read(std::span<char> buffer) {
  std::size_t size = 0;
  const int result = SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &size);
  const int outcome = SSL_get_error(session_.get(), result);
  read_awaits_room_ = outcome == SSL_ERROR_WANT_WRITE;
  if (outcome == SSL_ERROR_NONE || outcome == SSL_ERROR_ZERO_RETURN) {
    return static_cast<ssize_t>(size);
  }
  return FailWith(outcome == SSL_ERROR_WANT_READ || read_awaits_room_ ? EAGAIN : EPROTO);
}

ssize_t Session::Write(std::string_view bytes) {
  std::string_view rest = bytes;
  while (!rest.empty()) {
    std::size_t size = 0;
    if (SSL_write_ex(session_.get(), rest.data(), rest.size(), &size) != 1) {
      if (SSL_get_error(session_.get(), 0) != SSL_ERROR_WANT_WRITE) return FailWith(EPROTO);
      break;
    }
    rest.remove_prefix(size);
  }
  return static_cast<ssize_t>(bytes.size() - rest.size());
}

void Session::EndOutput() {
  SSL_shutdown(session_.get());
  ERR_clear_error();
}

}  // namespace muster::tls
