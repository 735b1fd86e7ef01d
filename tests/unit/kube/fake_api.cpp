#include "fake_api.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>
#include <list>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>
#include <tuple>

#include <fmt/core.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/error.h"
#include "base/fd.h"

namespace muster::kube {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Gives `context` a self-signed certificate, and returns that as PEM.
std::string Certify(SSL_CTX* context, const std::string& name) {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const Owned<X509> owned(X509_new(), X509_free);
  X509* certificate = owned.get();
  X509_set_version(certificate, X509_VERSION_3);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("fake"), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_set_pubkey(certificate, key.get());
  const Owned<X509_EXTENSION> names(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, name.c_str()),
      X509_EXTENSION_free);
  X509_add_ext(certificate, names.get(), -1);
  X509_sign(certificate, key.get(), EVP_sha256());
  SSL_CTX_use_certificate(context, certificate);
  SSL_CTX_use_PrivateKey(context, key.get());

  const Owned<BIO> pem(BIO_new(BIO_s_mem()), BIO_free_all);
  PEM_write_bio_X509(pem.get(), certificate);
  std::string text(BIO_ctrl_pending(pem.get()), '\0');
  BIO_read(pem.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

std::optional<Heard> ReadRequest(SSL* ssl) {
  Heard heard;
  for (char byte = 0; !heard.head.ends_with("\r\n\r\n"); heard.head += byte) {
    if (SSL_read(ssl, &byte, 1) != 1) return std::nullopt;
  }
  std::istringstream(heard.head) >> heard.method >> heard.target;
  heard.body.resize(std::stoul("0" + heard.Header("Content-Length")));
  for (std::size_t have = 0, more = 0; have < heard.body.size(); have += more) {
    if (SSL_read_ex(ssl, &heard.body[have], heard.body.size() - have, &more) != 1) {
      return std::nullopt;
    }
  }
  return heard;
}

void WriteAnswer(SSL* ssl, const Answer& answer) {
  const auto send = [&](const std::string& text) {
    SSL_write(ssl, text.data(), static_cast<int>(text.size()));
  };
  if (answer.status == 0) return;
  send(fmt::format("HTTP/1.1 {} X\r\nTransfer-Encoding: chunked\r\n{}\r\n", answer.status,
                   answer.headers));
  for (const std::string& chunk : answer.chunks) {
    send(fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk));
  }
  if (answer.then == Answer::Then::kEnd) send("0\r\n\r\n");
}

}  // namespace

std::string Heard::Header(const std::string& name) const {
  const std::size_t line = head.find("\r\n" + name + ": ");
  if (line == std::string::npos) return {};
  const std::size_t start = line + name.size() + 4;
  return head.substr(start, head.find('\r', start) - start);
}

class FakeApi::State {
 public:
  State(std::function<Answer(const Heard&)> answer, const std::string& certified)
      : answer_(std::move(answer)) {
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof(address);
    if (::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), 64) != 0 ||
        ::getsockname(listener_.get(), generic, &size) != 0) {
      ThrowErrno("cannot listen");
    }
    credentials_ = {.host = "127.0.0.1",
                    .port = ntohs(address.sin_port),
                    .authority = Certify(context_.get(), certified),
                    .space = "test"};
    acceptor_ = std::thread([this] { Accept(); });
  }

  ~State() {
    ::shutdown(listener_.get(), SHUT_RDWR);
    acceptor_.join();
    for (const Fd& socket : sockets_) ::shutdown(socket.get(), SHUT_RDWR);
    for (std::thread& server : servers_) server.join();
  }

  [[nodiscard]] const Credentials& credentials() const { return credentials_; }

  std::vector<Heard> heard() {
    const std::scoped_lock lock(mutex_);
    return heard_;
  }

 private:
  void Accept() {
    for (int fd = 0; (fd = ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      sockets_.emplace_back(fd);
      servers_.emplace_back(&State::Serve, this, fd, static_cast<int>(sockets_.size()));
    }
  }

  void Serve(int fd, int connection) {
    const Owned<SSL> ssl(SSL_new(context_.get()), SSL_free);
    SSL_set_fd(ssl.get(), fd);
    SSL_set_accept_state(ssl.get());
    while (auto heard = ReadRequest(ssl.get())) {
      heard->connection = connection;
      const Answer answer = AnswerTo(*heard);
      WriteAnswer(ssl.get(), answer);
      if (answer.then == Answer::Then::kHangUp) break;
    }
    ::shutdown(fd, SHUT_RDWR);
  }

  Answer AnswerTo(const Heard& heard) {
    const std::scoped_lock lock(mutex_);
    heard_.push_back(heard);
    return answer_(heard);
  }

  std::function<Answer(const Heard&)> answer_;
  Owned<SSL_CTX> context_{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  Fd listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  Credentials credentials_;
  std::mutex mutex_;
  std::vector<Heard> heard_;
  std::list<Fd> sockets_;
  std::list<std::thread> servers_;
  std::thread acceptor_;
};

FakeApi::FakeApi(std::function<Answer(const Heard&)> answer, const std::string& certified)
    : state_(std::make_unique<State>(std::move(answer), certified)) {}

FakeApi::~FakeApi() = default;

Credentials FakeApi::credentials() const { return state_->credentials(); }
std::vector<Heard> FakeApi::heard() const { return state_->heard(); }

std::function<Answer(const Heard&)> InTurn(std::vector<Answer> answers) {
  return [answers = std::move(answers), next = std::size_t{0}](const Heard&) mutable {
    return next < answers.size() ? answers[next++] : Answer{.status = 0};
  };
}

}  // namespace muster::kube
