// Follows the objects of one kind, through expired history, silent connections and outages.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kube/client.h"

namespace muster::kube {

struct WatchOptions {
  Collection collection;
  Selector selector;
  bool metadata_only = false;

  // For each object of the first list, and then whenever one is new or has a new version. Objects
  // come without metadata.managedFields.
  std::function<void(const Json& object)> on_changed;
  // Comes before the on_changed of another object of that name. After a gap in the history, the
  // object has only its metadata's name, namespace, uid and labels.
  std::function<void(const Json& object)> on_deleted;
  // Optional. After the callbacks of each whole list.
  std::function<void()> on_listed;
  // Optional. When in_touch() has changed.
  std::function<void(bool in_touch)> on_contact;

  // The server is asked to end each stream after this long, and one that outlasts it by a quarter
  // counts as dead.
  Duration span = std::chrono::seconds(40);
};

// What it tells trails our own writes. It may be destroyed from inside a callback.
class Watch {
 public:
  // Starts once the loop runs, and tries for ever. The client must outlive it.
  Watch(Client& client, WatchOptions options);
  ~Watch();

  // Makes the first list here and now, with its callbacks. Blocks, and throws Error if it fails.
  void ListNow();

  // Whether a whole list has been told.
  [[nodiscard]] bool listed() const;
  // False until listed, and from a failure until the server answers again.
  [[nodiscard]] bool in_touch() const;
  // Why not, in plain words.
  [[nodiscard]] const std::string& trouble() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace muster::kube
