// Durable records, in scopes: one for the service, and one for each cluster.
//
// The contract is what Kubernetes can also keep. Only one record is atomic: a failed or
// interrupted commit may leave any prefix of its writes stored. Calls block, and throw Error with
// the cause, such as a full disk or a damaged file.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "base/error.h"
#include "base/ids.h"

namespace muster::store {

struct Write {
  std::string key;
  std::optional<std::string> value;  // Absent deletes the record.
};

struct Claimed {
  Term term = 0;
  std::map<std::string, std::string> records;
};

// A later claimant has the scope now.
class Superseded : public Error {
 public:
  using Error::Error;
};

class Store {
 public:
  virtual ~Store() = default;

  // Makes an empty scope, unless it exists.
  virtual void CreateScope(const std::string& scope) = 0;

  // Removes a scope and its records, if it exists.
  virtual void DeleteScope(const std::string& scope) = 0;

  // Starts the next term and loads the whole scope. From then on, earlier terms cannot write.
  // Throws if the scope does not exist, so that lost state is never taken for an empty cluster.
  virtual Claimed Claim(const std::string& scope) = 0;

  // Stores `writes` in order, and returns once they would survive a power loss.
  // Throws Superseded unless `term` is the scope's latest.
  virtual void Commit(const std::string& scope, Term term, std::span<const Write> writes) = 0;
};

}  // namespace muster::store
