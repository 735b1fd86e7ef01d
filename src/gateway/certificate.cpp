#include "gateway/certificate.h"

#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/log.h"

namespace muster::gateway {

void Certificate::SetOptions(const std::optional<spec::TlsOptions>& options) {
  if (std::exchange(options_, options) != options) loaded_.clear();
  if (required()) return Refresh();
  context_.reset();
}

const tls::Context* Certificate::At(Time now) {
  if (required() && now >= next_look_) {
    next_look_ = now + std::chrono::seconds(1);
    Refresh();
  }
  return context_ ? &*context_ : nullptr;
}

void Certificate::Refresh() {
  Stamps stamps;
  for (const auto* path : {&options_->certificate_file, &options_->key_file, &options_->ca_file}) {
    std::error_code absent;
    stamps.push_back(std::filesystem::last_write_time(*path, absent));
  }
  if (stamps == loaded_) return;
  try {
    context_ = tls::Context(*options_);
  } catch (const Error& error) {
    if (std::exchange(problem_, error.what()) == error.what()) return;
    return LogError("{}. {}", problem_,
                    context_ ? "The earlier certificate stays in use." : "No request is served.");
  }
  loaded_ = std::move(stamps);
  problem_.clear();
  LogInfo("serving TLS with the certificate in {}", options_->certificate_file);
}

}  // namespace muster::gateway
