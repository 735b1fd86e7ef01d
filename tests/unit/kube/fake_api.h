// A TLS server on loopback that answers as a test tells it, for what a real API server cannot be
// made to do.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kube/credentials.h"

namespace muster::kube {

struct Heard {
  std::string method;
  std::string target;
  std::string head;
  std::string body;
  int connection = 0;  // They count from 1.

  // Its value, or an empty string.
  [[nodiscard]] std::string Header(const std::string& name) const;
};

struct Answer {
  enum class Then { kEnd, kFallSilent, kHangUp };

  int status = 200;  // With 0, nothing is sent.
  std::vector<std::string> chunks;
  std::string headers;  // Whole lines.
  Then then = Then::kEnd;
};

class FakeApi {
 public:
  // `answer` runs on other threads, for one request at a time.
  explicit FakeApi(std::function<Answer(const Heard&)> answer,
                   const std::string& certified = "IP:127.0.0.1");
  ~FakeApi();

  [[nodiscard]] Credentials credentials() const;
  [[nodiscard]] std::vector<Heard> heard() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Gives these answers in turn, and then none.
std::function<Answer(const Heard&)> InTurn(std::vector<Answer> answers);

}  // namespace muster::kube
