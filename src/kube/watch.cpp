#include "kube/watch.h"

#include <map>
#include <set>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "kube/backoff.h"

namespace muster::kube {
namespace {

std::string KeyOf(const Json& object) { return NamespaceOf(object) + "/" + NameOf(object); }

// What is remembered of an object.
Json StubOf(const Json& object) {
  Json metadata = Json::object();
  for (const char* key : {"name", "namespace", "uid", "resourceVersion", "labels"}) {
    if (object["metadata"].contains(key)) metadata[key] = object["metadata"][key];
  }
  return {{"metadata", std::move(metadata)}};
}

}  // namespace

// Each entry from the loop holds a reference, since any callback may destroy the Watch.
class Watch::State : public std::enable_shared_from_this<State> {
 public:
  State(Client& client, WatchOptions options)
      : client_(client), options_(std::move(options)), pause_(client.loop()) {
    pause_.After(Duration::zero(), [this] { Resume(); });
  }

  void Stop() {
    stopped_ = true;
    call_.reset();
    pause_.Cancel();
  }

  void ListNow() {
    const auto self = shared_from_this();
    call_.reset();
    pause_.After(Duration::zero(), [this] { Resume(); });
    Listing listing;
    do {
      const Reply reply = client_.Call(PageRequest(listing));
      reply.Check(fmt::format("list {}", options_.collection.kind.plural));
      listing.Add(reply.Object());
    } while (!listing.next.empty());
    Replace(listing);
  }

  [[nodiscard]] bool listed() const { return listed_; }
  [[nodiscard]] bool in_touch() const { return trouble_.empty(); }
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Listing {
    void Add(Json page) {
      for (Json& object : page["items"]) objects.push_back(std::move(object));
      version = VersionOf(page);
      next = TextAt(page, "/metadata/continue");
    }

    std::vector<Json> objects;
    std::string version;
    std::string next;
  };

  [[nodiscard]] Request Shaped(const Request& request) const {
    return options_.metadata_only ? MetadataOnly(request) : request;
  }

  [[nodiscard]] Request PageRequest(const Listing& listing) const {
    return Shaped(options_.collection.List(options_.selector, listing.next));
  }

  void Resume() {
    if (version_.empty()) return ListPage(std::make_shared<Listing>());
    Follow();
  }

  void ListPage(const std::shared_ptr<Listing>& listing) {
    call_ = client_.Call(PageRequest(*listing), [this, listing](const Reply& reply) {
      const auto self = shared_from_this();
      if (!reply.ok()) return Fail(reply);
      Json page = Json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
      if (VersionOf(page).empty()) return Fail({.message = "the reply is not a list"});
      listing->Add(std::move(page));
      if (!listing->next.empty()) return ListPage(listing);
      Replace(*listing);
      if (!stopped_) Follow();
    });
  }

  void Replace(Listing& listing) {
    std::set<std::string> present;
    for (const Json& object : listing.objects) present.insert(KeyOf(object));
    std::vector<Json> gone;
    for (const auto& [key, stub] : known_) {
      if (!present.contains(key)) gone.push_back(stub);
    }
    for (const Json& stub : gone) NoteDeleted(stub);
    for (Json& object : listing.objects) NoteChanged(object);
    version_ = listing.version;
    listed_ = true;
    SetTrouble({});
    if (!stopped_ && options_.on_listed) options_.on_listed();
  }

  void Follow() {
    followed_since_ = client_.loop().Now();
    call_ = client_.Stream(
        Shaped(options_.collection.Changes(options_.selector, version_, options_.span)),
        {.on_open = [this] { shared_from_this()->SetTrouble({}); },
         .on_line = [this](std::string_view line) { shared_from_this()->HandleEvent(line); },
         .on_done = [this](const Reply& reply) { shared_from_this()->HandleEnd(reply); }});
  }

  void HandleEvent(std::string_view line) {
    Json event = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    const std::string type = TextAt(event, "/type");
    const std::string version = TextAt(event, "/object/metadata/resourceVersion");
    // An error is nearly always expired history, and a new list cures the others too.
    if (type == "ERROR" || version.empty()) return Relist();
    version_ = version;
    if (type == "DELETED") NoteDeleted(event["object"]);
    if (type == "ADDED" || type == "MODIFIED") NoteChanged(event["object"]);
  }

  void HandleEnd(const Reply& reply) {
    // Only a stream that lasted shows that the server is well.
    if (client_.loop().Now() - followed_since_ >= options_.span / 2) backoff_.Reset();
    if (reply.status == 410) return Relist();
    // The server has not reached our version, and after a restore from a backup it never may.
    if (reply.status == 504) version_.clear();
    if (!reply.ok()) return Fail(reply);
    Pause(Duration::zero());
  }

  void Relist() {
    version_.clear();
    Pause(Duration::zero());
  }

  void Fail(const Reply& reply) {
    Pause(std::min<Duration>(reply.retry_after, std::chrono::minutes(1)));
    std::string trouble =
        fmt::format("cannot watch {}: {}", options_.collection.kind.plural, reply.message);
    if (trouble != trouble_) LogWarning("{}", trouble);
    SetTrouble(std::move(trouble));
  }

  void Pause(Duration at_least) {
    call_.reset();
    pause_.After(std::max(at_least, backoff_.Next()), [this] { Resume(); });
  }

  void SetTrouble(std::string trouble) {
    const bool was_in_touch = in_touch();
    trouble_ = std::move(trouble);
    if (!stopped_ && in_touch() != was_in_touch && options_.on_contact) {
      options_.on_contact(in_touch());
    }
  }

  void NoteChanged(Json& object) {
    const std::string key = KeyOf(object);
    if (const auto found = known_.find(key); found != known_.end()) {
      if (UidOf(found->second) != UidOf(object)) {
        NoteDeleted(Json(found->second));
      } else if (VersionOf(found->second) == VersionOf(object)) {
        return;
      }
    }
    object["metadata"].erase("managedFields");
    known_[key] = StubOf(object);
    if (!stopped_ && options_.on_changed) options_.on_changed(object);
  }

  void NoteDeleted(const Json& object) {
    known_.erase(KeyOf(object));
    if (!stopped_ && options_.on_deleted) options_.on_deleted(object);
  }

  Client& client_;
  WatchOptions options_;
  net::Timer pause_;
  Backoff backoff_{Duration(20), std::chrono::seconds(4)};
  Pending call_;
  std::map<std::string, Json> known_;
  std::string version_;  // Empty if a list is due.
  Time followed_since_;
  std::string trouble_ = "Kubernetes has not answered yet";
  bool listed_ = false;
  bool stopped_ = false;
};

Watch::Watch(Client& client, WatchOptions options)
    : state_(std::make_shared<State>(client, std::move(options))) {}

Watch::~Watch() { state_->Stop(); }

void Watch::ListNow() { state_->ListNow(); }
bool Watch::listed() const { return state_->listed(); }
bool Watch::in_touch() const { return state_->in_touch(); }
const std::string& Watch::trouble() const { return state_->trouble(); }

}  // namespace muster::kube
