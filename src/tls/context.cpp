#include "tls/context.h"

#include <unistd.h>

#include <string>
#include <string_view>
#include <system_error>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/error.h"
#include "base/files.h"
#include "spec/model.h"

namespace muster::tls {
namespace {

struct NamedFile {
  std::string_view option;
  const std::string& path;

  [[nodiscard]] std::string Subject() const {
    return fmt::format("cannot use the {} {}", option, path);
  }

  [[noreturn]] void Refuse(std::string_view why) const {
    ERR_clear_error();
    throw Error(fmt::format("{}: {}", Subject(), why));
  }

  // With the first cause that OpenSSL noted.
  [[noreturn]] void RefuseContent(std::string_view expected) const {
    const char* reason = ERR_reason_error_string(ERR_peek_error());
    Refuse(fmt::format("it holds no usable {} in PEM form ({})", expected,
                       reason != nullptr ? reason : "no reason given"));
  }

  // OpenSSL would wait for ever on a pipe.
  [[nodiscard]] const char* Readable() const {
    if (::access(path.c_str(), R_OK) != 0) ThrowErrno(Subject());
    if (std::error_code ignored; !fs::is_regular_file(path, ignored)) Refuse("it is not a file");
    return path.c_str();
  }
};

struct Password {
  std::string_view text;
  bool asked_for = false;
};

// Without this, OpenSSL would prompt on the terminal.
int GivePassword(char* buffer, int room, int /*writing*/, void* data) {
  auto* password = static_cast<Password*>(data);
  if (password == nullptr) return 0;
  password->asked_for = true;
  return static_cast<int>(password->text.copy(buffer, room));
}

void LoadKey(SSL_CTX* context, const spec::TlsOptions& options) {
  const NamedFile key{"ssl_keyfile", options.key_file};
  const char* path = key.Readable();
  Password password{.text = options.key_password};
  SSL_CTX_set_default_passwd_cb_userdata(context, &password);
  const bool loaded = SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) == 1;
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  if (loaded) return;
  if (!password.asked_for) key.RefuseContent("private key");
  key.Refuse(password.text.empty() ? "it is encrypted, so set ssl_keyfile_password"
                                   : "ssl_keyfile_password does not open it");
}

// A session's own data is its one protocol, with a length before it. Other offers are passed over.
int ChooseProtocol(SSL* session, const unsigned char** chosen, unsigned char* chosen_size,
                   const unsigned char* offers, unsigned offers_size, void* /*data*/) {
  const auto* ours = static_cast<const unsigned char*>(SSL_get_app_data(session));
  const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size, ours,
                                            ours[0] + 1, offers, offers_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

}  // namespace

Context::Context(const spec::TlsOptions& options)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw Error("cannot start OpenSSL");
  ERR_clear_error();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);  // Clients resume by tickets.
  SSL_CTX_set_alpn_select_cb(context, ChooseProtocol, nullptr);
  SSL_CTX_set_default_passwd_cb(context, GivePassword);

  // In this order, a key that does not fit is dropped, and the last check says so.
  LoadKey(context, options);
  const NamedFile certificate{"ssl_certfile", options.certificate_file};
  if (SSL_CTX_use_certificate_chain_file(context, certificate.Readable()) != 1) {
    certificate.RefuseContent("certificate");
  }
  if (SSL_CTX_check_private_key(context) != 1) {
    certificate.Refuse("it does not belong to the key in " + options.key_file);
  }
  const NamedFile authorities{"ssl_ca_certs", options.ca_file};
  if (!options.ca_file.empty() && SSL_CTX_load_verify_file(context, authorities.Readable()) != 1) {
    authorities.RefuseContent("certificate");
  }
}

}  // namespace muster::tls
