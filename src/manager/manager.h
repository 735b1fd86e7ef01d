// Gives each MusterService its operator. It acts only when something has changed or is amiss.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "kube/watch.h"
#include "manager/outfit.h"

namespace muster::manager {

// Exists while its Pod leads. All that it writes is safe to write twice, so it needs no fence.
class Manager {
 public:
  // Runs the services of `space`, or of all namespaces if that is empty.
  Manager(kube::Client& client, const std::string& space, kube::Json own_pod);

 private:
  using Key = std::pair<std::string, std::string>;  // A service's namespace and name.

  struct Service {
    std::string uid;
    std::string trouble;  // The latest that was reported.
  };

  void NoteService(const kube::Json& object);
  void NoteOperator(const kube::Json& deployment);
  void NotePiece(const kube::Json& object);
  void RetryLater();

  void Schedule();
  void Work();
  void UpdateNodeReaders();
  void Equip(const Key& key);
  void Apply(const kube::Json& service, const Piece& piece);
  void Report(const Key& key, const std::string& trouble);
  kube::Reply Call(kube::Request request);

  struct Operator {
    std::int64_t generation = 0;
    bool available = false;
  };

  kube::Client& client_;
  kube::Json own_pod_;
  std::map<Key, Service> services_;
  std::map<Key, Operator> operators_;
  std::set<Key> due_;
  bool readers_due_ = true;
  net::Timer work_;
  net::Timer retry_;
  std::list<kube::Watch> watches_;  // The first is of the services.
};

}  // namespace muster::manager
